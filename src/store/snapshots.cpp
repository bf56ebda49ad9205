#include "store/snapshots.hpp"

#include <fcntl.h>
#include <xxhash.h>

#include <array>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "spec/experiment_json.hpp"
#include "store/file.hpp"

namespace perfsweep::store {
namespace {

// A record is a mark, a Header, the state, the length and the text of its contents, and a checksum
// of all but the mark. The mark lets reading go on after damage. A record of the first release has
// the digit 1 in its mark, and no contents.
constexpr std::string_view mark_stem = "PSWSNAP";
constexpr std::string_view record_mark = "PSWSNAP2";
constexpr std::string_view original_mark = "PSWSNAP1";

struct Header {
  std::array<char, 32> variant;
  double epsilon;
  std::int64_t K, T, seed, kernel, steps;
  std::uint64_t doubles;
};

template <class T>
std::optional<std::size_t> position_of(const std::vector<T>& axis, T value) {
  const auto found = std::ranges::lower_bound(axis, value);
  if (found == axis.end() || *found != value) return {};
  return found - axis.begin();
}

// Moves `count` values from the front of `bytes`. False if there are not so many.
template <class T>
bool take(std::string_view& bytes, T* values, std::size_t count = 1) {
  if (count > bytes.size() / sizeof(T)) return false;
  std::copy_n(bytes.data(), count * sizeof(T), reinterpret_cast<char*>(values));
  bytes.remove_prefix(count * sizeof(T));
  return true;
}

template <class Container>
bool take_all(std::string_view& bytes, Container& values, std::size_t count) {
  values.resize(std::min(count, bytes.size() / sizeof(values[0])));
  return take(bytes, values.data(), count);
}

template <class T>
void append(std::string& bytes, const T* values, std::size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

// The length of the record at the start of `bytes`, or 0 if there is no sound one.
std::size_t read_snapshot(std::string_view bytes, Header& header, Snapshot& snapshot) {
  const bool has_contents = bytes.starts_with(record_mark);
  if (!has_contents && !bytes.starts_with(original_mark)) return 0;
  const std::string_view body = bytes.substr(record_mark.size());
  std::string_view rest = body;
  if (!take(rest, &header) || !take_all(rest, snapshot.state, header.doubles)) return 0;
  std::uint64_t length = 0;
  if (has_contents && !(take(rest, &length) && take_all(rest, snapshot.contents, length))) return 0;
  const std::uint64_t expected = XXH3_64bits(body.data(), body.size() - rest.size());
  std::uint64_t checksum = 0;
  return take(rest, &checksum) && checksum == expected ? bytes.size() - rest.size() : 0;
}

void append_snapshot(const Header& header, const Snapshot& snapshot, std::string& bytes) {
  bytes += record_mark;
  const std::size_t body = bytes.size();
  const std::uint64_t length = snapshot.contents.size();
  append(bytes, &header);
  append(bytes, snapshot.state.data(), snapshot.state.size());
  append(bytes, &length);
  bytes += snapshot.contents;
  const std::uint64_t checksum = XXH3_64bits(&bytes[body], bytes.size() - body);
  append(bytes, &checksum);
}

}  // namespace

SnapshotFile::SnapshotFile(const std::filesystem::path& result_file, const Experiment& experiment,
                           const std::vector<Status>& status)
    : path_(with_suffix(result_file, ".snapshots")), experiment_(experiment) {
  const std::ifstream file(path_, std::ios::binary);
  if (!file) return;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  load(bytes.view(), status);
  changed_ = true;
}

void SnapshotFile::load(std::string_view bytes, const std::vector<Status>& status) {
  const Grid& grid = experiment_.grid;
  // Variants that differ only in keys which their rule does not use have one name.
  std::multimap<std::string, std::size_t> variants;
  for (std::size_t i = 0; i < grid.variants(); ++i)
    variants.emplace(spec::variant_identity(experiment_, i), i);

  while (!bytes.empty()) {
    Header header{};
    Snapshot snapshot;
    const std::size_t length = read_snapshot(bytes, header, snapshot);
    if (length == 0) {
      ++damaged_;
      bytes.remove_prefix(std::min(bytes.find(mark_stem, 1), bytes.size()));
      continue;
    }
    bytes.remove_prefix(length);
    const auto [first, last] = variants.equal_range({header.variant.begin(), header.variant.end()});
    const auto epsilon = position_of(grid.epsilon, header.epsilon);
    const auto K = position_of(grid.K, header.K);
    const auto T = position_of(grid.T, header.T);
    const auto seed = position_of(grid.seeds, header.seed);
    if (first == last || !epsilon || !K || !T || !seed) {
      ++foreign_;
      continue;
    }
    snapshot.steps = header.steps;
    for (auto variant = first; variant != last; ++variant) {
      snapshot.run = grid.run_at({variant->second, *epsilon, *K, *T, *seed});
      const auto kernel = static_cast<std::int8_t>(header.kernel);
      const Snapshot* known = find(snapshot.run, kernel);
      if (!is_finished(status[snapshot.run]) && (known == nullptr || known->steps < snapshot.steps))
        put(snapshot, kernel);
    }
  }
}

double SnapshotFile::steps() const {
  double sum = 0;
  for (const auto& [run, kept] : kept_) sum += static_cast<double>(kept.snapshot.steps);
  return sum;
}

const Snapshot* SnapshotFile::find(std::uint64_t run, std::int8_t kernel) const {
  const auto found = kept_.find(run);
  return found != kept_.end() && found->second.kernel == kernel ? &found->second.snapshot : nullptr;
}

void SnapshotFile::put(Snapshot snapshot, std::int8_t kernel) {
  const std::uint64_t run = snapshot.run;
  kept_[run] = {std::move(snapshot), kernel};
  changed_ = true;
}

void SnapshotFile::erase(std::uint64_t run) { changed_ |= kept_.erase(run) > 0; }

void SnapshotFile::save() {
  if (!changed_) return;
  const Replacement replacement(path_);
  if (kept_.empty()) {
    std::filesystem::remove(path_);
  } else {
    const Grid& grid = experiment_.grid;
    std::string bytes;
    for (const auto& [run, kept] : kept_) {
      const Place at = grid.place_of(run);
      Header header{{},
                    grid.epsilon[at.epsilon],
                    grid.K[at.K],
                    grid.T[at.T],
                    grid.seeds[at.seed],
                    kept.kernel,
                    kept.snapshot.steps,
                    kept.snapshot.state.size()};
      spec::variant_identity(experiment_, at.variant)
          .copy(header.variant.data(), header.variant.size());
      append_snapshot(header, kept.snapshot, bytes);
    }
    File(replacement.draft(), O_WRONLY | O_CREAT | O_TRUNC)
        .write(0, std::as_bytes(std::span(bytes)));
    replacement.publish();
  }
  changed_ = false;
}

}  // namespace perfsweep::store
