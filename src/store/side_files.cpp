#include "store/side_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <climits>

#include "perfsweep/error.hpp"

namespace perfsweep::store {
namespace {

namespace fs = std::filesystem;

constexpr const char* longest_suffix = ".snapshots.partial";

// Every record of a snapshot file starts with this mark. Damage may hit the first one, a kill may
// cut it short, and a power cut may leave only zeros.
bool holds_snapshots(const fs::path& path) {
  constexpr std::string_view mark = "PSWSNAP";
  const std::string head = File(path, O_RDONLY).head(1 << 20);
  return head.find(mark) != std::string::npos || mark.starts_with(head) ||
         head.find_first_not_of('\0') == std::string::npos;
}

}  // namespace

void check_name_length(const fs::path& result_file) {
  const std::size_t length = result_file.filename().string().size();
  const std::size_t limit = NAME_MAX - std::string_view(longest_suffix).size();
  if (length <= limit) return;
  throw BadInput(fmt::format(
      "the result file's name is too long: it has {} bytes, and the limit is {}, since files "
      "beside it add up to \"{}\" to it",
      length, limit, longest_suffix));
}

void claim_side_files(const fs::path& result_file, const WriterLock& lock) {
  const fs::path draft = with_suffix(result_file, ".partial");
  if (lock.is_drafting()) {
    fs::remove(draft);
    lock.set_drafting(false);
  }
  if (exists(fs::symlink_status(draft))) refuse_side_file(draft, result_file);
  for (const char* suffix : {".snapshots", longest_suffix}) {
    const fs::path path = with_suffix(result_file, suffix);
    if (!exists(fs::symlink_status(path))) continue;
    if (!fs::is_regular_file(path) || !holds_snapshots(path)) refuse_side_file(path, result_file);
  }
}

void refuse_side_file(const fs::path& side_file, const fs::path& result_file) {
  throw BadInput(fmt::format(
      "writing {} needs the name {}, which another file has; rename or remove that file, or choose "
      "another result file",
      result_file.string(), side_file.string()));
}

}  // namespace perfsweep::store
