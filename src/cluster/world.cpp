#include "cluster/world.hpp"

#include <algorithm>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <list>
#include <map>
#include <set>

#include "cluster/launcher.hpp"

namespace perfsweep::cluster {

namespace mpi = boost::mpi;

struct World::Mpi {
  struct Outgoing {
    std::shared_ptr<const std::string> bytes;
    mpi::request request;
  };
  struct Incoming {
    Letter letter;
    mpi::request request;
  };

  mpi::environment environment{mpi::threading::funneled};
  mpi::communicator all;
  std::list<Outgoing> outgoing;
  std::list<Incoming> incoming;
  /// What has arrived of each sender's long letter.
  std::map<int, std::string> parts;

  void start_receiving() {
    // Open MPI's first probe only makes progress, so two must come up empty.
    for (int empty = 0; empty < 2;) {
      const auto waiting = all.iprobe();
      empty = waiting ? 0 : empty + 1;
      if (!waiting) continue;
      int size = 0;
      MPI_Get_count(&static_cast<const MPI_Status&>(*waiting), MPI_CHAR, &size);
      Incoming& next = incoming.emplace_back(Incoming{
          {waiting->source(), static_cast<Tag>(waiting->tag()), std::string(size, 0)}, {}});
      next.request = all.irecv(waiting->source(), waiting->tag(), next.letter.bytes.data(), size);
    }
  }
};

World::World() {
  if (has_mpi_launcher()) {
    // Open MPI spends 0.2 s looking for fast networks, which ranks on one workstation do not need.
    if (runs_on_one_workstation()) setenv("OMPI_MCA_pml", "ob1", 0);
    mpi_ = std::make_unique<Mpi>();
    rank_ = mpi_->all.rank();
    size_ = mpi_->all.size();
  }
  if (size_ > 1) return;
  // MPI ends first, because Boost aborts the job when an exception passes its environment.
  mpi_.reset();
  check_alone_on_purpose();
}

World::~World() = default;

void World::send(int receiver, Tag tag, const std::shared_ptr<const std::string>& bytes) {
  // MPI counts a message's bytes in an int, so it cannot carry 2 GB at once.
  constexpr std::size_t longest_message = 8 << 20;
  std::string_view rest = *bytes;
  do {
    const std::string_view part = rest.substr(0, longest_message);
    rest.remove_prefix(part.size());
    mpi_->outgoing.push_back(
        {bytes, mpi_->all.isend(receiver, static_cast<int>(rest.empty() ? tag : Tag::part),
                                part.data(), static_cast<int>(part.size()))});
  } while (!rest.empty());
}

void World::send(int receiver, Tag tag, std::string bytes) {
  send(receiver, tag, std::make_shared<const std::string>(std::move(bytes)));
}

std::optional<Letter> World::receive() {
  if (size_ == 1) return {};
  mpi_->outgoing.remove_if([](Mpi::Outgoing& sent) { return sent.request.test().has_value(); });
  mpi_->start_receiving();
  std::set<int> unfinished_senders;
  for (auto next = mpi_->incoming.begin(); next != mpi_->incoming.end();) {
    if (unfinished_senders.contains(next->letter.sender) || !next->request.test()) {
      unfinished_senders.insert(next++->letter.sender);
      continue;
    }
    Letter letter = std::move(next->letter);
    next = mpi_->incoming.erase(next);
    if (letter.tag == Tag::part) {
      mpi_->parts[letter.sender] += letter.bytes;
      continue;
    }
    if (auto begun = mpi_->parts.extract(letter.sender))
      letter.bytes = std::move(begun.mapped()) + letter.bytes;
    return letter;
  }
  return {};
}

std::size_t World::sending() const { return mpi_ ? mpi_->outgoing.size() : 0; }

double World::nap(double quiet_seconds, double spare_seconds) const {
  constexpr double longest = 0.02;
  if (size_ == 1) return longest;
  // A long message moves only while both sides call MPI.
  if (!mpi_->incoming.empty() || !mpi_->outgoing.empty() || !mpi_->parts.empty()) return 2e-4;
  return std::clamp(std::max(quiet_seconds / 50, spare_seconds / 10), 1e-3, longest);
}

void World::abort(int status) const {
  std::fflush(nullptr);
  if (size_ > 1) mpi::environment::abort(status);
  std::_Exit(status);
}

}  // namespace perfsweep::cluster
