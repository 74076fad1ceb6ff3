#include "master/scheduler.hpp"

#include <algorithm>
#include <functional>

namespace sagitta::master {

void Scheduler::set_ready(int worker, Load credit) {
  if (worker >= std::ssize(workers_)) workers_.resize(worker + 1);
  workers_[worker].is_ready = true;
  workers_[worker].credit = credit;
}

Scheduler::Loss Scheduler::lose(int worker) {
  Loss loss;
  if (worker >= std::ssize(workers_)) return loss;
  std::vector<Entry> entries;
  for (const auto& [ticket, entry] : workers_[worker].held) entries.push_back(entry);
  workers_[worker] = {};
  // They have waited longest, so they go to the front in their first order.
  std::ranges::sort(entries, std::greater{}, &Entry::ticket);
  for (Entry& entry : entries) {
    const auto stream = streams_.find(entry.stream);
    if (++entry.strikes >= kStrikesToFail || stream == streams_.end()) {
      loss.failed.push_back(entry.ticket);
    } else {
      stream->second.waiting.push_front(entry);
      loss.requeued.push_back(entry.ticket);
    }
  }
  return loss;
}

Load Scheduler::total_credit() const {
  Load total;
  for (const Worker& worker : workers_) total.add(worker.credit);
  return total;
}

void Scheduler::open(StreamId stream, int priority) { streams_[stream] = {{}, 1.0 / priority, virtual_time_}; }

std::vector<Ticket> Scheduler::close(StreamId stream) {
  std::vector<Ticket> dropped;
  for (const Entry& entry : streams_.at(stream).waiting) dropped.push_back(entry.ticket);
  streams_.erase(stream);
  return dropped;
}

void Scheduler::submit(StreamId stream, Ticket ticket, std::size_t weight, bool is_suspect) {
  Stream& queue = streams_.at(stream);
  // A stream earns nothing while it has nothing to do.
  if (queue.waiting.empty()) queue.service = std::max(queue.service, virtual_time_);
  queue.waiting.push_back({ticket, stream, weight, is_suspect ? kStrikesToSuspect : 0});
}

bool Scheduler::finish(int worker, Ticket ticket) {
  if (worker >= std::ssize(workers_)) return false;
  Worker& holder = workers_[worker];
  const auto entry = holder.held.extract(ticket);
  if (entry.empty()) return false;
  holder.load.remove(entry.mapped().weight);
  holder.runs_suspect = false;
  return true;
}

Scheduler::Stream* Scheduler::next_stream(bool skip_suspects) {
  Stream* next = nullptr;
  for (auto& [id, stream] : streams_) {
    if (stream.waiting.empty() || (skip_suspects && stream.waiting.front().strikes >= kStrikesToSuspect)) continue;
    if (next == nullptr || stream.service < next->service) next = &stream;
  }
  return next;
}

std::optional<int> Scheduler::least_loaded(std::optional<int> except, bool needs_room) const {
  std::optional<int> best;
  double least = 0;
  for (int index = 0; index < std::ssize(workers_); ++index) {
    const Worker& worker = workers_[index];
    if (!worker.is_ready || worker.runs_suspect || index == except ||
        (needs_room && !worker.load.is_within(worker.credit)))
      continue;
    const double use = std::min(static_cast<double>(worker.load.events) / static_cast<double>(worker.credit.events),
                                static_cast<double>(worker.load.bytes) / static_cast<double>(worker.credit.bytes));
    if (!best || use < least) best = index, least = use;
  }
  return best;
}

void Scheduler::hand_over(Stream& stream, int worker, std::vector<Assignment>& assignments) {
  const Entry entry = stream.waiting.front();
  stream.waiting.pop_front();
  virtual_time_ = std::max(virtual_time_, stream.service);
  stream.service += stream.cost_per_byte * static_cast<double>(entry.weight);
  workers_[worker].load.add(entry.weight);
  workers_[worker].held.emplace(entry.ticket, entry);
  workers_[worker].runs_suspect = entry.strikes >= kStrikesToSuspect;
  assignments.push_back({worker, entry.ticket});
}

std::vector<Scheduler::Assignment> Scheduler::assign() {
  std::vector<Assignment> assignments;
  std::optional<int> emptying;  // gets nothing, so that a suspect can have it alone
  bool suspects_wait = false;
  while (Stream* stream = next_stream(suspects_wait)) {
    const bool is_suspect = stream->waiting.front().strikes >= kStrikesToSuspect;
    const auto worker = least_loaded(emptying, !is_suspect);
    if (!worker) break;
    if (is_suspect && workers_[*worker].load.events > 0) {
      emptying = worker;
      suspects_wait = true;
    } else {
      hand_over(*stream, *worker, assignments);
    }
  }
  return assignments;
}

}  // namespace sagitta::master
