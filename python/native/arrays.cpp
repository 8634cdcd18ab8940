#include "bindings.h"

namespace galvan::python {
namespace {

using namespace nb::literals;
using Code = nb::dlpack::dtype_code;

// In the order of DType.
constexpr std::array codes = {Code::Bool,   Code::Int,   Code::UInt,   Code::Int,  Code::UInt,
                              Code::Int,    Code::UInt,  Code::Int,    Code::UInt, Code::Float,
                              Code::Bfloat, Code::Float, Code::Complex};

nb::dlpack::dtype to_dlpack(DType dtype) {
  return {static_cast<std::uint8_t>(codes.at(static_cast<std::size_t>(dtype))),
          static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

template <typename Predicate>
std::optional<DType> find_dtype_if(Predicate matches) {
  for (std::size_t index = 0; index < codes.size(); ++index) {
    if (matches(static_cast<DType>(index))) return static_cast<DType>(index);
  }
  return std::nullopt;
}

DType from_dlpack(nb::dlpack::dtype type) {
  if (const auto found = find_dtype_if([&](DType dtype) { return to_dlpack(dtype) == type; })) return *found;
  const Code code{type.code};
  const std::string family = code == Code::Complex ? "complex" : code == Code::Int ? "int" : "float";
  throw nb::type_error(("Metal has no dtype " + family + std::to_string(type.bits)).c_str());
}

Device device_of(const nb::ndarray<nb::ro>& array) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::open(DeviceId::cpu());
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::open(DeviceId::cuda(array.device_id()));
    default:
      throw nb::type_error("the array is neither in host memory nor on a CUDA device");
  }
}

View view_of(nb::handle exporter, std::optional<std::string_view> dtype) {
  nb::ndarray<nb::ro> source;
  if (!nb::try_cast(exporter, source, /*convert=*/false))
    throw nb::type_error("the array cannot be shared by DLPack");
  const std::size_t rank = source.ndim();
  Layout layout{dtype ? dtype_named(*dtype) : from_dlpack(source.dtype()),
                {source.shape_ptr(), source.shape_ptr() + rank},
                {source.stride_ptr(), source.stride_ptr() + rank}};
  return {Array::wrap(device_of(source), const_cast<void*>(source.data()), std::move(layout)), source};
}

std::uint64_t first_address(const Array& array) {
  return array.buffer().device_address() + array.offset() * size_of(array.dtype());
}

nb::ndarray<nb::array_api> exporter_of(nb::pointer_and_handle<View> self, std::string_view dtype) {
  const Array& array = self.p->array;
  const DeviceId device = array.buffer().device().id();
  if (!device.is_cpu() && !device.is_cuda()) throw nb::type_error("only CPU and CUDA arrays can be exported");
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  return nb::ndarray<nb::array_api>(reinterpret_cast<void*>(first_address(array)), shape.size(), shape.data(),
                                    self.h, array.strides().data(), to_dlpack(dtype_named(dtype)),
                                    device.is_cpu() ? nb::device::cpu::value : nb::device::cuda::value,
                                    static_cast<int>(device.index().value_or(0)));
}

}  // namespace

std::optional<DType> find_dtype(std::string_view name) {
  return find_dtype_if([&](DType dtype) { return to_string(dtype) == name; });
}

DType dtype_named(std::string_view name) {
  if (const std::optional<DType> dtype = find_dtype(name)) return *dtype;
  throw nb::type_error(("Metal has no dtype " + std::string(name)).c_str());
}

void bind_arrays(nb::module_& module) {
  nb::class_<View>(module, "Array")
      .def_static("view_of", &view_of, "exporter"_a, "dtype"_a = nb::none())
      .def_static("zeros",
                  [](const Device& device, std::string_view dtype, std::vector<std::int64_t> shape) {
                    const DType element = dtype_named(dtype);
                    const nb::gil_scoped_release released;
                    return View{{device, element, std::move(shape)}};
                  })
      .def_prop_ro("dtype", [](const View& self) { return to_string(self.array.dtype()); })
      .def_prop_ro("size", [](const View& self) { return self.array.layout().size(); })
      .def_prop_ro("device", [](const View& self) { return self.array.buffer().device(); })
      .def_prop_ro("is_row_contiguous",
                   [](const View& self) { return self.array.layout().is_row_contiguous(); })
      .def_prop_ro("address", [](const View& self) { return first_address(self.array); })
      .def_prop_ro("byte_range",
                   [](const View& self) {
                     const Buffer& buffer = self.array.buffer();
                     return std::pair(buffer.device_address(), buffer.device_address() + buffer.size());
                   })
      .def("exporter", &exporter_of)
      .def(
          "copy_to",
          [](const View& self, const Device& device) {
            const Array& array = self.array;
            return View{
                {Buffer::from(device, array.buffer().read<std::byte>()), array.layout(), array.offset()}};
          },
          ReleaseGil())
      .def(
          "copy_from",
          [](const View& self, const View& copy) {
            self.array.buffer().write(copy.array.buffer().read<std::byte>());
          },
          ReleaseGil());

  module.def("encode", [](std::string_view name, std::variant<std::int64_t, std::uint64_t, double> value) {
    const DType dtype = dtype_named(name);
    std::array<std::byte, sizeof(std::uint64_t)> bytes{};
    std::visit([&](auto number) { Number(number).store(dtype, bytes.data()); }, value);
    return nb::bytes(bytes.data(), size_of(dtype));
  });
}

}  // namespace galvan::python
