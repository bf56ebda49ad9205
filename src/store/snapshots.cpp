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

// A record is this mark, a Header, the state, and a checksum of the last two. The mark lets reading
// go on after damage; its digit changes with the meaning of the state.
constexpr std::string_view record_mark = "PSWSNAP1";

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

// The length of the record at the start of `bytes`, or 0 if there is no sound one.
std::size_t read_snapshot(std::string_view bytes, Header& header, std::vector<double>& state) {
  std::uint64_t checksum = 0;
  constexpr std::size_t frame = record_mark.size() + sizeof header + sizeof checksum;
  if (bytes.size() < frame || !bytes.starts_with(record_mark)) return 0;
  const char* body = bytes.data() + record_mark.size();
  std::memcpy(&header, body, sizeof header);
  if (header.doubles > (bytes.size() - frame) / sizeof(double)) return 0;
  const std::size_t state_bytes = header.doubles * sizeof(double);
  std::memcpy(&checksum, body + sizeof header + state_bytes, sizeof checksum);
  if (checksum != XXH3_64bits(body, sizeof header + state_bytes)) return 0;
  state.resize(header.doubles);
  std::copy_n(body + sizeof header, state_bytes, reinterpret_cast<char*>(state.data()));
  return frame + state_bytes;
}

void append_snapshot(const Header& header, const std::vector<double>& state, std::string& bytes) {
  bytes += record_mark;
  const std::size_t body = bytes.size();
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
  bytes.append(reinterpret_cast<const char*>(state.data()), state.size() * sizeof(double));
  const std::uint64_t checksum = XXH3_64bits(&bytes[body], bytes.size() - body);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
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
  std::map<std::string, std::size_t> variants;
  for (std::size_t i = 0; i < grid.variants(); ++i)
    variants[spec::variant_identity(experiment_, i)] = i;

  while (!bytes.empty()) {
    Header header{};
    std::vector<double> state;
    const std::size_t length = read_snapshot(bytes, header, state);
    if (length == 0) {
      ++damaged_;
      bytes.remove_prefix(std::min(bytes.find(record_mark, 1), bytes.size()));
      continue;
    }
    bytes.remove_prefix(length);
    const auto variant = variants.find({header.variant.begin(), header.variant.end()});
    const auto epsilon = position_of(grid.epsilon, header.epsilon);
    const auto K = position_of(grid.K, header.K);
    const auto T = position_of(grid.T, header.T);
    const auto seed = position_of(grid.seeds, header.seed);
    if (variant == variants.end() || !epsilon || !K || !T || !seed) continue;
    const std::size_t run = grid.run_at({variant->second, *epsilon, *K, *T, *seed});
    if (is_finished(status[run])) continue;
    put({run, header.steps, std::move(state)}, static_cast<std::int8_t>(header.kernel));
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
      append_snapshot(header, kept.snapshot.state, bytes);
    }
    File(replacement.draft(), O_WRONLY | O_CREAT | O_TRUNC)
        .write(0, std::as_bytes(std::span(bytes)));
    replacement.publish();
  }
  changed_ = false;
}

}  // namespace perfsweep::store
