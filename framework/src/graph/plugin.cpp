// Loads a plugin, once its version is known to suit.
#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <tilelab/plugin.hpp>
#include <tilelab/version.hpp>

#include "support/text.hpp"

namespace tilelab {
namespace {

/// Reads a shared library without loading it. Loading a library built for another version would fail on a missing
/// symbol or library before its version could be asked for, and loading a truncated file would crash.
class LibraryFile {
 public:
  explicit LibraryFile(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) throw Error("", "there is no such file. Give the plugin's path.");
    if (!std::filesystem::is_regular_file(path, ignored)) refuse();
    file_.open(path, std::ios::binary);
    if (!file_) throw Error("", "can't read it. Check its permissions.");
    header_ = read<Elf64_Ehdr>(0);
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64) refuse();
    if (header_.e_type != ET_DYN) refuse();
  }

  std::optional<std::int32_t> exported_integer(std::string_view name) {
    for (unsigned index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr table = section(index);
      if (table.sh_type != SHT_DYNSYM) continue;
      const Elf64_Off names = section(table.sh_link).sh_offset;
      for (Elf64_Off at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
        const auto symbol = read<Elf64_Sym>(table.sh_offset + at);
        if (symbol.st_shndx == SHN_UNDEF || text_at(names + symbol.st_name) != name) continue;
        const Elf64_Shdr home = section(symbol.st_shndx);
        return read<std::int32_t>(home.sh_offset + symbol.st_value - home.sh_addr);
      }
    }
    return std::nullopt;
  }

 private:
  [[noreturn]] static void refuse() {
    throw Error("", "it is not a shared library, or not a whole one. Give the .so file that the plugin's build made.");
  }

  template <typename Record>
  Record read(Elf64_Off offset) {
    Record record{};
    file_.seekg(static_cast<std::streamoff>(offset));
    if (!file_.read(reinterpret_cast<char*>(&record), sizeof(record))) refuse();
    return record;
  }

  Elf64_Shdr section(unsigned index) { return read<Elf64_Shdr>(header_.e_shoff + index * sizeof(Elf64_Shdr)); }

  std::string text_at(Elf64_Off offset) {
    std::string text;
    std::getline(file_.seekg(static_cast<std::streamoff>(offset)), text, '\0');
    return text;
  }

  std::ifstream file_;
  Elf64_Ehdr header_{};
};

[[noreturn]] void refuse_as_no_plugin() {
  throw Error("",
              "it is not a tilelab plugin. Add TILELAB_PLUGIN(function), from <tilelab/plugin.hpp>, to its source.");
}

void check_plugin_version(const std::filesystem::path& path) {
  const auto found = LibraryFile(path).exported_integer("tilelab_plugin_version");
  if (!found) refuse_as_no_plugin();
  if (*found == plugin_interface_version) return;
  throw Error("", fmt::format("it was built for version {} of the plugin interface, but tilelab {} has version {}. "
                              "Rebuild it against this tilelab.",
                              *found, version(), plugin_interface_version));
}

using RegisterFunction = void (*)(Registry&);

RegisterFunction open_plugin(const std::filesystem::path& path) {
  // Given a bare name, dlopen would search the system's folders.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw Error("", fmt::format("can't load it: {}. Rebuild it against this tilelab, linked to all that it uses.",
                                internal::printable(std::string_view(dlerror()).substr(0, 500))));
  }
  void* function = dlsym(library, "tilelab_plugin_register");
  if (function == nullptr) refuse_as_no_plugin();
  return reinterpret_cast<RegisterFunction>(function);
}

Registry with_operators_of(RegisterFunction add_operators, Registry registry) {
  try {
    add_operators(registry);
  } catch (const std::exception& failure) {
    throw Error(
        "", "its register function failed: " + internal::printable(std::string_view(failure.what()).substr(0, 500)));
  } catch (...) {
    throw Error("", "its register function threw something that is not a std::exception.");
  }
  return registry;
}

}  // namespace

void load_plugin(Registry& registry, const std::filesystem::path& path) {
  if (path.empty()) throw Error("", "the plugin's path is empty. Give a shared library.");
  try {
    check_plugin_version(path);
    registry = with_operators_of(open_plugin(path), registry);
  } catch (const Error& error) {
    throw error.in_file(path.string());
  }
}

}  // namespace tilelab
