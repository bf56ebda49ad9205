#include "cluster/world.hpp"

#include <algorithm>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <climits>
#include <list>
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
  if (!has_mpi_launcher()) return;
  // Open MPI spends 0.2 s looking for fast networks, which ranks on one workstation do not need.
  if (runs_on_one_workstation()) setenv("OMPI_MCA_pml", "ob1", 0);
  mpi_ = std::make_unique<Mpi>();
  rank_ = mpi_->all.rank();
  size_ = mpi_->all.size();
}

World::~World() = default;

void World::send(int receiver, Tag tag, std::shared_ptr<const std::string> bytes) {
  if (bytes->size() > INT_MAX) throw std::length_error("a message between ranks is over 2 GB");
  const mpi::request request = mpi_->all.isend(receiver, static_cast<int>(tag), bytes->data(),
                                               static_cast<int>(bytes->size()));
  mpi_->outgoing.push_back({std::move(bytes), request});
}

void World::send(int receiver, Tag tag, std::string bytes) {
  send(receiver, tag, std::make_shared<const std::string>(std::move(bytes)));
}

std::optional<Letter> World::receive() {
  if (size_ == 1) return {};
  mpi_->outgoing.remove_if([](Mpi::Outgoing& sent) { return sent.request.test().has_value(); });
  mpi_->start_receiving();
  std::set<int> unfinished_senders;
  for (auto next = mpi_->incoming.begin(); next != mpi_->incoming.end(); ++next) {
    if (!unfinished_senders.contains(next->letter.sender) && next->request.test()) {
      Letter letter = std::move(next->letter);
      mpi_->incoming.erase(next);
      return letter;
    }
    unfinished_senders.insert(next->letter.sender);
  }
  return {};
}

std::size_t World::sending() const { return mpi_ ? mpi_->outgoing.size() : 0; }

double World::nap(double quiet_seconds, double spare_seconds) const {
  constexpr double longest = 0.02;
  if (size_ == 1) return longest;
  // A long message moves only while both sides call MPI.
  if (!mpi_->incoming.empty() || !mpi_->outgoing.empty()) return 2e-4;
  return std::clamp(std::max(quiet_seconds / 50, spare_seconds / 10), 1e-3, longest);
}

void World::abort(int status) const {
  std::fflush(nullptr);
  if (size_ > 1) mpi::environment::abort(status);
  std::_Exit(status);
}

}  // namespace perfsweep::cluster
