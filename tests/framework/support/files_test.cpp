// Reading files, and writing them whole or not at all.
#include "support/files.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "helpers/support.hpp"

namespace tilelab::internal {
namespace {

using test::message_of;
using testing::AllOf;
using testing::HasSubstr;

class Files : public testing::Test {
 protected:
  std::ptrdiff_t entries() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  std::filesystem::path make_pipe() const {
    std::filesystem::path path = folder.path() / "pipe";
    EXPECT_EQ(mkfifo(path.c_str(), 0600), 0);
    return path;
  }

  test::TempFolder folder;
};

TEST_F(Files, ReadingNamesTheFileAndTheReason) {
  EXPECT_THAT(message_of([&] { read_file(folder.path() / "absent"); }), HasSubstr("absent: can't read"));
  EXPECT_THAT(message_of([&] { read_file(folder.path()); }), HasSubstr("this is a folder"));
  const std::filesystem::path path = folder.write("big", "abc");
  EXPECT_EQ(read_file(path, 3), "abc");
  EXPECT_THAT(message_of([&] { InputFile(path).read_string(INT64_MAX); }), HasSubstr("cut short"));
  std::filesystem::resize_file(path, max_text_bytes + 1);
  EXPECT_THAT(message_of([&] { read_file(path); }), AllOf(HasSubstr("big: "), HasSubstr("64 MiB")));
}

TEST_F(Files, PassThroughAPipe) {
  const std::filesystem::path pipe = make_pipe();
  const std::string text(200000, 'x');
  const std::jthread writer([&] { write_file(pipe, text); });
  EXPECT_EQ(read_file(pipe), text);
}

TEST_F(Files, AppearOnlyOnCommit) {
  const std::filesystem::path path = folder.write("out", "earlier");
  const std::string long_text(100000, 'x');
  OutputFile(path).write(long_text);
  EXPECT_EQ(entries(), 1);

  OutputFile file(path);
  file.write("<");
  file.write(long_text);
  file.write(">");
  EXPECT_EQ(folder.read("out"), "earlier");
  file.commit();
  EXPECT_EQ(folder.read("out"), "<" + long_text + ">");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, KeepLinksAndPermissions) {
  const auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::create_symlink("new/target", folder.path() / "link");
  write_file(folder.path() / "link", "first");
  std::filesystem::permissions(folder.path() / "new/target", owner_only);
  write_file(folder.path() / "link", "second");
  EXPECT_EQ(folder.read("new/target"), "second");
  EXPECT_EQ(std::filesystem::status(folder.path() / "new/target").permissions(), owner_only);
}

TEST_F(Files, AnOpenDescriptorIsAppendedTo) {
  const int descriptor = open(folder.write("log", "earlier ").c_str(), O_WRONLY);
  write_file("/dev/fd/" + std::to_string(descriptor), "later");
  close(descriptor);
  EXPECT_EQ(folder.read("log"), "earlier later");
}

TEST_F(Files, WritingNamesTheFileAndTheReason) {
  const std::filesystem::path file = folder.write("file", "");
  EXPECT_THAT(message_of([&] { write_file(file / "trace.json", ""); }), HasSubstr("trace.json: can't write"));
  EXPECT_THAT(message_of([&] { write_file(folder.path(), ""); }), HasSubstr("Is a directory"));
}

TEST_F(Files, AClosedPipeIsAnError) {
  const std::filesystem::path pipe = make_pipe();
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  OutputFile file(pipe);
  close(reader);
  const auto handler = std::signal(SIGPIPE, SIG_IGN);  // as the command does
  file.write("text");
  EXPECT_THAT(message_of([&] { file.commit(); }), HasSubstr("pipe: can't write the file: Broken pipe"));
  std::signal(SIGPIPE, handler);
}

TEST_F(Files, RunningOutOfRoomKeepsTheEarlierFile) {
  const std::filesystem::path path = folder.write("out", "earlier");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = message_of([&] { write_file(path, std::string(100, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("out: can't write"));
  EXPECT_EQ(folder.read("out"), "earlier");
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace tilelab::internal
