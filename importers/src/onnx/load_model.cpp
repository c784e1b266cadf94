// Reads a model's file through the module that holds the ONNX library.
#include <dlfcn.h>
#include <fmt/core.h>

#include <limits>

#include "onnx/nodes.hpp"
#include "support/files.hpp"
#include "support/locate.hpp"

namespace tilelab::internal::model {
namespace {

/// The module lies beside this library, and stays loaded.
auto* load_reader() {
  Dl_info library{};
  static const char in_this_library = 0;
  dladdr(&in_this_library, &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename(TILELAB_ONNX_READER);
  // Under Python, this library's symbols are hidden from the module. RTLD_NOW makes a missing symbol an error here,
  // where lazy binding would end the process at the symbol's first call.
  void* module = dlopen(path.c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "tilelab_read_onnx") : nullptr;
  if (entry == nullptr) throw Error("", fmt::format("the ONNX reader can't be loaded: {}.", dlerror()));
  return reinterpret_cast<decltype(&tilelab_read_onnx)>(entry);
}

}  // namespace

ModelFile load_model(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, std::numeric_limits<int>::max());  // protobuf's own limit
  ModelFile model;
  if (bytes.empty() || !in_file(path, [&] { return load_reader()(bytes, model); })) {
    const char* fault = bytes.empty() ? "the file is empty" : "this is no ONNX model, or it is cut short";
    throw Error("", fmt::format("{}. Give a whole .onnx file, as torch.onnx.export writes.", fault), path.string());
  }
  return model;
}

}  // namespace tilelab::internal::model
