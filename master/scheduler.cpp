#include "master/scheduler.hpp"

#include <algorithm>
#include <functional>
#include <span>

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
  if (emptying_ == worker) emptying_.reset();
  // They have waited longest, so they go to the front in their first order.
  std::ranges::sort(entries, std::greater{}, &Entry::ticket);
  for (Entry& entry : entries) {
    if (++entry.losses >= kLossesToFail) {
      loss.failed.push_back(entry.ticket);
    } else {
      streams_.at(entry.stream).waiting.push_front(entry);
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

std::vector<Ticket> Scheduler::close(StreamId stream) {
  std::vector<Ticket> dropped;
  for (const Entry& entry : streams_[stream].waiting) dropped.push_back(entry.ticket);
  streams_.erase(stream);
  for (int worker = 0; worker < std::ssize(workers_); ++worker) {
    const std::size_t first = dropped.size();
    for (const auto& [ticket, entry] : workers_[worker].held) {
      if (entry.stream == stream) dropped.push_back(ticket);
    }
    for (const Ticket ticket : std::span(dropped).subspan(first)) finish(worker, ticket);
    workers_[worker].stream_loads.erase(stream);
  }
  return dropped;
}

void Scheduler::submit(StreamId stream, Ticket ticket, std::size_t weight, bool is_suspect) {
  streams_[stream].waiting.push_back({ticket, stream, weight, is_suspect ? kLossesToRunAlone - 1 : 0, is_suspect});
}

bool Scheduler::finish(int worker, Ticket ticket) {
  if (worker >= std::ssize(workers_)) return false;
  Worker& holder = workers_[worker];
  const auto entry = holder.held.extract(ticket);
  if (entry.empty()) return false;
  holder.load.remove(entry.mapped().weight);
  holder.stream_loads[entry.mapped().stream].remove(entry.mapped().weight);
  if (entry.mapped().is_suspect()) holder.suspect.reset();
  return true;
}

const Scheduler::Entry* Scheduler::oldest_suspect() const {
  const Entry* oldest = nullptr;
  for (const auto& [id, stream] : streams_) {
    const Entry* next = stream.next();
    if (next != nullptr && next->is_suspect() && (oldest == nullptr || next->ticket < oldest->ticket)) oldest = next;
  }
  return oldest;
}

std::optional<int> Scheduler::least_loaded(const Entry& entry) {
  std::optional<int> best;
  double least = 0;
  for (int index = 0; index < std::ssize(workers_); ++index) {
    Worker& worker = workers_[index];
    if (!worker.is_ready || (worker.suspect && (worker.suspect->runs_alone() || entry.is_suspect()))) continue;
    const double use = std::min(static_cast<double>(worker.load.events) / static_cast<double>(worker.credit.events),
                                static_cast<double>(worker.load.bytes) / static_cast<double>(worker.credit.bytes));
    if (best && use >= least) continue;
    if (entry.runs_alone() || (index != emptying_ && worker.stream_loads[entry.stream].is_within(worker.credit)))
      best = index, least = use;
  }
  return best;
}

void Scheduler::hand_over(Entry entry, int worker, std::vector<Assignment>& assignments) {
  streams_.at(entry.stream).waiting.pop_front();
  Worker& holder = workers_[worker];
  if (entry.is_suspect()) holder.suspect = entry;
  holder.load.add(entry.weight);
  holder.stream_loads[entry.stream].add(entry.weight);
  holder.held.emplace(entry.ticket, entry);
  assignments.push_back({worker, entry.ticket});
}

std::vector<Scheduler::Assignment> Scheduler::assign() {
  std::vector<Assignment> assignments;
  if (emptying_) {
    if (const Entry* suspect = oldest_suspect(); suspect == nullptr || !suspect->runs_alone()) emptying_.reset();
  }
  while (true) {
    // These go first, so that events that run alone cannot keep a worker to themselves.
    for (const auto& [id, stream] : streams_) {
      for (const Entry* next = stream.next(); next != nullptr && !next->is_suspect(); next = stream.next()) {
        const auto worker = least_loaded(*next);
        if (!worker) break;
        hand_over(*next, *worker, assignments);
      }
    }
    const Entry* suspect = oldest_suspect();
    const auto worker = suspect != nullptr ? least_loaded(*suspect) : std::nullopt;
    if (!worker) return assignments;
    if (suspect->runs_alone() && workers_[*worker].load.events > 0) {
      emptying_ = emptying_.value_or(*worker);
      return assignments;
    }
    emptying_.reset();
    hand_over(*suspect, *worker, assignments);
  }
}

}  // namespace sagitta::master
