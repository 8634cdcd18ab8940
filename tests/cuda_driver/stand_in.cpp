#include "stand_in.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>

namespace {

using stand_in::contexts;
using stand_in::state;

constexpr int out_of_memory = 2;
constexpr int invalid_value = 1;
constexpr int invalid_context = 201;
constexpr int out_of_resources = 701;

struct Module {
  unsigned register_bound;
  std::size_t parameter_bytes;
  std::size_t name_hash;

  unsigned shared_limit = 48 << 10;

  unsigned registers() const {
    return register_bound != 0 ? std::min(register_bound, state().registers) : state().registers;
  }
  unsigned max_threads() const { return std::min(1024U, 16384 / (32 * registers()) * 128); }
  unsigned local_bytes() const { return registers() < state().registers_without_spills ? 8 : 0; }
};

bool lacks_context() {
  return contexts().empty() || contexts().back() != &state();
}

int status() {
  return lacks_context() ? invalid_context : state().fault;
}

int allocate(void** object, std::size_t size) {
  if (status() != 0) return status();
  *object = std::aligned_alloc(256, (size + 255) / 256 * 256);
  std::memset(*object, 0xCD, size);
  ++state().live_objects;
  return 0;
}

std::map<void*, std::size_t>& allocation_sizes() {
  static auto* const sizes = new std::map<void*, std::size_t>;
  return *sizes;
}

int release(void* object) {
  if (lacks_context()) return invalid_context;
  std::free(object);
  --state().live_objects;
  return 0;
}

int copy(void* to, const void* from, std::size_t size) {
  if (status() == 0) std::memcpy(to, from, size);
  return status();
}

bool is_per_thread(const void* stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == 2;
}

/// How many fills this thread's own stream is behind. An event holds the same.
thread_local int fills_followed = 0;

int await(int fills) {
  state().awaited_fills = std::max(state().awaited_fills, fills);
  return status();
}

/// The layouts of CUlaunchConfig, CUDA_KERNEL_NODE_PARAMS_v1, CUDA_MEMSET_NODE_PARAMS and CUDA_MEMCPY3D in
/// cuda.h.
struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  void* stream;
  const int* attributes;
  unsigned attribute_count;
};
struct KernelNode {
  const Module* module;
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  std::byte** parameters;
};
struct MemsetNode {
  void* to;
  std::size_t pitch;
  unsigned value, element_size;
  std::size_t width, height;
};
struct MemcpyNode {
  std::byte before_from[48];
  void* from;
  std::byte before_to[80];
  void* to;
  std::byte before_width[32];
  std::size_t width, height, depth;
};

int check(const KernelNode& node) {
  if (status() != 0) return status();
  if (node.grid[1] > 65535 || node.grid[2] > 65535 || node.block[2] > 64) return invalid_value;
  if (node.shared_bytes > node.module->shared_limit) return invalid_value;
  return node.block[0] * node.block[1] * node.block[2] > node.module->max_threads() ? out_of_resources : 0;
}

stand_in::Launch launch_of(const KernelNode& node) {
  return {node.grid,
          node.block,
          node.shared_bytes,
          node.module->register_bound,
          {*node.parameters, *node.parameters + node.module->parameter_bytes}};
}

/// Only a chain of nodes is taken. A node's handle is its number.
using Graph = std::vector<std::function<void()>>;

int add_node(std::size_t* node, Graph& graph, const std::size_t* after, std::size_t count,
             std::function<void()> action) {
  if (graph.empty() ? count != 0 : count != 1 || *after != graph.size()) return invalid_value;
  graph.push_back(std::move(action));
  *node = graph.size();
  return status();
}

int make_graph(Graph** graph, Graph nodes) {
  if (status() != 0) return status();
  *graph = new Graph(std::move(nodes));
  ++state().live_objects;
  return 0;
}

int destroy_graph(Graph* graph) {
  delete graph;
  --state().live_objects;
  return 0;
}

template <typename T>
int give(T* result, T value) {
  *result = value;
  return 0;
}

}  // namespace

stand_in::State& stand_in::state() {
  static auto* const state = new State;
  return *state;
}

std::vector<void*>& stand_in::contexts() {
  thread_local std::vector<void*> stack;
  return stack;
}

// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned) { return state().init_result; }
int cuDriverGetVersion(int* version) { return give(version, state().version); }
int cuGetErrorName(int code, const char** name) { return give(name, code == 700 ? "ILLEGAL_ADDRESS" : "OTHER"); }
int cuGetErrorString(int, const char** text) { return give(text, "the stand-in failed"); }

int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
int cuDeviceGetName(char* name, int capacity, int) { std::strncpy(name, "Stand-in GPU", capacity); return 0; }
int cuDeviceGetUuid_v2(std::uint8_t* bytes, int) { std::iota(bytes, bytes + 16, 0); return 0; }
int cuDeviceTotalMem_v2(std::size_t* bytes, int) { return give(bytes, std::size_t{8} << 30); }
int cuDeviceGetAttribute(int* value, int attribute, int) {
  if (attribute == 81) return give(value, 228 << 10);
  if (attribute == 16 || attribute == 39) return give(value, attribute == 16 ? 100 : 2048);
  return give(value, attribute == 75 ? state().capability / 10 : state().capability % 10);
}

int cuDevicePrimaryCtxRetain(void** context, int) { return give<void*>(context, &state()); }
int cuDevicePrimaryCtxRelease_v2(int) { return 0; }
int cuCtxGetCurrent(void** context) { return give(context, contexts().empty() ? nullptr : contexts().back()); }
int cuCtxSetCurrent(void* context) { contexts() = {context}; return 0; }
int cuCtxPushCurrent_v2(void* context) { contexts().push_back(context); return 0; }
int cuCtxPopCurrent_v2(void**) { contexts().pop_back(); return 0; }

int cuMemHostAlloc(void** host, std::size_t size, unsigned) { return allocate(host, size); }
int cuMemHostGetDevicePointer_v2(void** address, void* host, unsigned) { return give(address, host); }
int cuMemFreeHost(void* host) { return release(host); }
int cuMemcpyAsync(void* to, void* from, std::size_t size, void*) { return copy(to, from, size); }
int cuMemcpyHtoDAsync_v2(void* to, void* from, std::size_t size, void*) { return copy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void* to, void* from, std::size_t size, void*) { return copy(to, from, size); }
int cuMemsetD8Async(void* to, std::uint8_t value, std::size_t size, void* stream) {
  if (status() == 0) std::memset(to, value, size);
  if (is_per_thread(stream)) {
    if (fills_followed != state().fills) ++state().unordered_fills;
    fills_followed = ++state().fills;
  }
  return status();
}

int cuStreamCreate(void** stream, unsigned) { return allocate(stream, 1); }
int cuStreamDestroy_v2(void* stream) { return release(stream); }
int cuStreamSynchronize(void* stream) { return await(is_per_thread(stream) ? fills_followed : 0); }
int cuStreamWaitEvent(void* stream, const int* event, unsigned) {
  if (is_per_thread(stream)) fills_followed = std::max(fills_followed, *event);
  return status();
}
int cuEventCreate(void** event, unsigned) {
  if (const int result = allocate(event, sizeof(int))) return result;
  return give(static_cast<int*>(*event), 0);
}
int cuEventDestroy_v2(void* event) { return release(event); }
int cuEventRecord(int* event, void* stream) { *event = is_per_thread(stream) ? fills_followed : 0; return status(); }
int cuEventQuery(void*) { return status(); }
int cuEventSynchronize(const int* event) { return await(*event); }
int cuEventElapsedTime(float* milliseconds, void*, void*) { return give(milliseconds, 2.0F); }

int cuGraphCreate(Graph** graph, unsigned) { return make_graph(graph, {}); }
int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, std::uint64_t) { return make_graph(executable, *graph); }
int cuGraphDestroy(Graph* graph) { return destroy_graph(graph); }
int cuGraphExecDestroy(Graph* executable) { return destroy_graph(executable); }

int cuModuleUnload(void* module) { return release(module); }
// clang-format on

int cuFuncGetAttribute(unsigned* value, int attribute, const Module* module) {
  return give(value, attribute == 0   ? module->max_threads()
                     : attribute == 3 ? module->local_bytes()
                                      : module->registers());
}

int cuFuncSetAttribute(Module* module, int attribute, unsigned value) {
  return attribute == 8 ? give(&module->shared_limit, value) : invalid_value;
}

int cuModuleLoadDataEx(void** module, const char* ptx, unsigned count, const int* options,
                       const std::uintptr_t* values) {
  if (state().load_result != 0) return state().load_result;
  if (const int result = allocate(module, sizeof(Module))) return result;
  const char* const block = std::strstr(ptx, "_param_0[");
  const std::string_view name = std::strstr(ptx, ".entry ") + std::strlen(".entry ");
  const int* bound = std::find(options, options + count, 0);
  *static_cast<Module*>(*module) = {
      .register_bound = bound == options + count ? 0 : static_cast<unsigned>(values[bound - options]),
      .parameter_bytes = block ? std::strtoul(block + std::strlen("_param_0["), nullptr, 10) : 0,
      .name_hash = std::hash<std::string_view>()(name.substr(0, name.find('(')))};
  return 0;
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  constexpr int not_found = 500;
  const bool is_there = static_cast<Module*>(module)->name_hash == std::hash<std::string_view>()(name);
  return is_there ? give(function, module) : not_found;
}

int cuLaunchKernelEx(const LaunchConfig* config, const Module* module, std::byte** parameters, void**) {
  const bool starts_early = config->attribute_count != 0;
  // One CUlaunchAttribute, with its value behind 8 bytes.
  if (starts_early &&
      (config->attribute_count != 1 || config->attributes[0] != 6 || config->attributes[2] != 1))
    return invalid_value;
  const KernelNode node{module, config->grid, config->block, config->shared_bytes, parameters};
  if (const int result = check(node)) return result;
  state().launches.emplace_back(launch_of(node)).starts_early = starts_early;
  return 0;
}

int cuMemAlloc_v2(void** address, std::size_t size) {
  if (size > state().free_memory) return out_of_memory;
  if (const int result = allocate(address, size)) return result;
  state().free_memory -= size;
  allocation_sizes()[*address] = size;
  return 0;
}

int cuMemFree_v2(void* address) {
  state().free_memory += allocation_sizes().at(address);
  allocation_sizes().erase(address);
  return release(address);
}

int cuGraphAddKernelNode(std::size_t* node, Graph* graph, const std::size_t* after, std::size_t count,
                         const KernelNode* kernel) {
  if (const int result = check(*kernel)) return result;
  return add_node(node, *graph, after, count,
                  [launch = launch_of(*kernel)] { state().launches.push_back(launch); });
}

int cuGraphAddMemcpyNode(std::size_t* node, Graph* graph, const std::size_t* after, std::size_t count,
                         const MemcpyNode* call, void*) {
  return add_node(node, *graph, after, count,
                  [c = *call] { std::memcpy(c.to, c.from, c.width * c.height * c.depth); });
}

int cuGraphAddMemsetNode(std::size_t* node, Graph* graph, const std::size_t* after, std::size_t count,
                         const MemsetNode* call, void*) {
  return add_node(node, *graph, after, count,
                  [c = *call] { std::memset(c.to, c.value, c.element_size * c.width * c.height); });
}

int cuGraphLaunch(const Graph* executable, void*) {
  if (status() != 0) return status();
  ++state().graph_launches;
  for (const auto& action : *executable) action();
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
