// Where a model's requests wait their turn, and are joined into batches.
//
// It has no threads of its own. The first caller in a batch runs it and the others sleep, so a
// request that finds the model idle runs at once, on the thread that read it.

#ifndef FRIEZE_SERVER_QUEUE_H_
#define FRIEZE_SERVER_QUEUE_H_

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/endpoint.h"
#include "server/metrics.h"
#include "server/settings.h"

namespace frieze::server {

struct Call {
  const Endpoint* endpoint = nullptr;
  std::vector<NamedValue> inputs = {};  // As Endpoint::Admit gives them.
  std::vector<std::string> outputs = {};
};

class Queue {
 public:
  // `slots` runs may go on at once.
  Queue(const Settings& settings, int slots, Metrics& metrics)
      : settings_(settings), slots_(slots), metrics_(metrics) {}

  // The outputs, in the order asked for. Throws Refusal, or the Error of the call's own run.
  std::vector<Tensor> Run(const Call& call);

 private:
  struct Member;
  struct Batch;
  using Seconds = std::chrono::duration<double>;
  using Lock = std::unique_lock<std::mutex>;

  std::shared_ptr<Batch> Enter(Member& member, std::vector<Shape> shapes);
  // Returns once the batch has been run, by this member or another.
  void Attend(Batch& batch, Member& member, Lock& lock);
  void Lead(Batch& batch, Lock& lock);
  void Abandon(Batch& batch, Member& member);
  void CountWaiting(int change);
  bool IsBrief(const Batch& batch) const;
  bool HasSlotFor(const Batch& batch) const;
  void WakeNext();

  const Settings& settings_;
  const int slots_;
  Metrics& metrics_;

  std::mutex mutex_;
  std::list<std::shared_ptr<Batch>> waiting_;
  int waiting_members_ = 0;
  int running_ = 0;
  Seconds time_per_element_ = Seconds(1);  // Of the inputs, as the last runs had it.
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_QUEUE_H_
