#pragma once

#include "model/gpu_abi.h"

/// The CUDA driver's names for the parts of the parameter block.
namespace galvan {

using PtxHeader = LaunchHeader;
using PtxSlot = ArgumentSlot;
using PtxBlockLayout = ParameterLayout;
inline constexpr auto max_ptx_block_bytes = max_parameter_bytes;
inline constexpr auto ptx_block_alignment = parameter_alignment;
inline constexpr auto lay_out_ptx_block = lay_out_parameters;
inline constexpr auto ptx_block_has_group_shape = block_has_group_shape;

}  // namespace galvan
