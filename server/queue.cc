#include "server/queue.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <optional>

#include "frieze/error.h"
#include "server/message.h"

namespace frieze::server {

struct Queue::Member {
  const Call& call;
  const Clock::time_point deadline;
  std::condition_variable woken = {};
  std::optional<std::vector<Tensor>> outputs = {};

  int64_t rows() const { return call.inputs[0].value.tensor().shape()[0]; }
};

struct Queue::Batch {
  enum State { kWaiting, kRunning, kEnded };

  std::vector<Member*> members;  // The first leads.
  std::vector<Shape> shapes;     // Of the joined inputs; empty if no one else may join.
  Clock::time_point due;         // Until then it waits for more members.
  State state = kWaiting;
  std::exception_ptr failure = {};
  bool ran_beside_another = false;

  // Adds the member, whose inputs have `more` for their shapes, if the proof allows it.
  bool Take(Member& member, const std::vector<Shape>& more, int64_t most_rows) {
    const Call& call = members[0]->call;
    if (shapes.empty() || call.endpoint != member.call.endpoint ||
        call.outputs != member.call.outputs || shapes[0][0] + member.rows() > most_rows) {
      return false;
    }
    std::vector<Shape> joined = shapes;
    for (size_t i = 0; i < joined.size(); ++i) {
      if (!std::equal(joined[i].begin() + 1, joined[i].end(), more[i].begin() + 1, more[i].end())) {
        return false;
      }
      joined[i][0] += member.rows();
    }
    if (!call.endpoint->rows().Covers(joined)) return false;
    if (joined[0][0] == most_rows) due = {};
    shapes = std::move(joined);
    members.push_back(&member);
    return true;
  }

  // One more than the elements of all inputs.
  double Size() const {
    double size = 1;
    for (const Member* member : members) {
      for (const NamedValue& input : member->call.inputs) size += input.value.tensor().size();
    }
    return size;
  }

  void Run(bool is_brief) const {
    const Call& first = members[0]->call;
    // With a member gone, the proof may not be for this many rows.
    if (members.size() > 1 && !first.endpoint->rows().Covers(shapes)) return;
    const RunOptions options = {.outputs = first.outputs, .deadline = members[0]->deadline};
    std::vector<NamedValue> inputs = first.inputs;
    for (size_t i = 0; members.size() > 1 && i < inputs.size(); ++i) {
      std::vector<Tensor> parts;
      for (const Member* member : members) parts.push_back(member->call.inputs[i].value.tensor());
      inputs[i].value = tooling::JoinRows(parts);
    }
    const Session& session = first.endpoint->session();
    const Outputs outputs =
        is_brief ? tooling::RunAlone(session, inputs, options) : session.Run(inputs, options);

    int64_t row = 0;
    for (Member* member : members) {
      std::vector<Tensor> own;
      for (const auto& [name, value] : outputs) {
        own.push_back(members.size() == 1 ? value.tensor()
                                          : tooling::SomeRows(value.tensor(), row, member->rows()));
      }
      if (members.size() > 1) row += member->rows();
      member->outputs = std::move(own);
    }
  }
};

namespace {

// A run that is expected to take less gets no helpers. They would save less than it takes to wake
// them, and would then spin on processors that other requests need.
constexpr auto kBriefRun = std::chrono::microseconds(250);

// The shapes of the call's inputs, if it may share a run; else none.
std::vector<Shape> ShapesToJoin(const Call& call, int64_t most_rows) {
  std::vector<Shape> shapes;
  if (!call.endpoint->rows().holds()) return shapes;
  for (const NamedValue& input : call.inputs) shapes.push_back(input.value.tensor().shape());
  if (!call.endpoint->rows().Covers(shapes) || shapes[0][0] >= most_rows) shapes.clear();
  return shapes;
}

}  // namespace

std::vector<Tensor> Queue::Run(const Call& call) {
  Member member = {call, Clock::now() + settings_.timeout};
  std::vector<Shape> shapes = ShapesToJoin(call, settings_.max_batch);

  Lock lock(mutex_);
  if (waiting_members_ + running_ >= settings_.max_queue + slots_) {
    throw Refusal(kUnavailable, "the model is busy, and its queue of ", settings_.max_queue,
                  " is full (--max-queue)");
  }
  std::shared_ptr<Batch> batch = Enter(member, std::move(shapes));
  Attend(*batch, member, lock);
  if (!member.outputs && batch->members.size() > 1) {
    // One request must not fail for another's bad index, size or deadline, so each tries alone.
    batch = waiting_.emplace_front(std::make_shared<Batch>(Batch{{&member}}));
    CountWaiting(1);
    Attend(*batch, member, lock);
  }
  if (member.outputs) return *std::move(member.outputs);
  try {
    std::rethrow_exception(batch->failure);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory || !batch->ran_beside_another) throw;
    throw Refusal(kUnavailable, error.what(), ", while other requests were running");
  }
}

std::shared_ptr<Queue::Batch> Queue::Enter(Member& member, std::vector<Shape> shapes) {
  CountWaiting(1);
  if (shapes.empty()) return waiting_.emplace_back(std::make_shared<Batch>(Batch{{&member}}));
  for (const std::shared_ptr<Batch>& batch : waiting_) {
    if (!batch->Take(member, shapes, settings_.max_batch)) continue;
    WakeNext();
    return batch;
  }
  return waiting_.emplace_back(std::make_shared<Batch>(
      Batch{{&member},
            std::move(shapes),
            Clock::now() + std::min(settings_.batch_wait, settings_.timeout / 2)}));
}

void Queue::Attend(Batch& batch, Member& member, Lock& lock) {
  while (batch.state == Batch::kWaiting) {
    const Clock::time_point now = Clock::now();
    if (now >= member.deadline) {
      Abandon(batch, member);
      throw Refusal(kGatewayTimeout, "the request passed its deadline in the queue (--timeout)");
    }
    const bool is_next =
        waiting_.front().get() == &batch && batch.members[0] == &member && HasSlotFor(batch);
    if (is_next && now >= batch.due) return Lead(batch, lock);
    member.woken.wait_until(lock, is_next ? std::min(batch.due, member.deadline) : member.deadline);
  }
  member.woken.wait(lock, [&] { return batch.state == Batch::kEnded; });
}

void Queue::Lead(Batch& batch, Lock& lock) {
  const int size = batch.members.size();
  waiting_.pop_front();
  CountWaiting(-size);
  batch.state = Batch::kRunning;
  batch.ran_beside_another = ++running_ > 1;
  WakeNext();

  const bool is_brief = IsBrief(batch);
  lock.unlock();
  const Clock::time_point start = Clock::now();
  try {
    batch.Run(is_brief);
    metrics_.Update([&](Counts& counts) {
      if (!batch.members[0]->outputs) return;
      counts.batch_size.Add(size);
      if (size > 1) counts.batched += size;
    });
  } catch (...) {
    batch.failure = std::current_exception();
  }
  const Seconds took = Clock::now() - start;
  lock.lock();

  // A run that was put aside for a while says little, so the estimate rises only by steps.
  time_per_element_ = std::min(took / batch.Size(), 1.25 * time_per_element_);

  batch.state = Batch::kEnded;
  batch.ran_beside_another |= running_-- > 1;
  for (Member* member : batch.members) member->woken.notify_one();
  WakeNext();
}

void Queue::Abandon(Batch& batch, Member& member) {
  CountWaiting(-1);
  std::erase(batch.members, &member);
  for (Shape& shape : batch.shapes) shape[0] -= member.rows();
  if (batch.members.empty()) {
    waiting_.remove_if([&](const std::shared_ptr<Batch>& each) { return each.get() == &batch; });
  }
  WakeNext();
}

void Queue::CountWaiting(int change) {
  waiting_members_ += change;
  metrics_.Update([&](Counts& counts) { counts.queued = waiting_members_; });
}

bool Queue::IsBrief(const Batch& batch) const {
  return batch.Size() * time_per_element_ < kBriefRun;
}

// To sleep and be woken costs as much as a brief run, so more of those may go on at once.
bool Queue::HasSlotFor(const Batch& batch) const {
  return running_ < (IsBrief(batch) ? 4 * slots_ : slots_);
}

void Queue::WakeNext() {
  if (waiting_.empty() || !HasSlotFor(*waiting_.front())) return;
  waiting_.front()->members[0]->woken.notify_one();
}

}  // namespace frieze::server
