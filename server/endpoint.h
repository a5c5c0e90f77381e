// One signature of one version of a model: what it takes, and the session that runs it.

#ifndef FRIEZE_SERVER_ENDPOINT_H_
#define FRIEZE_SERVER_ENDPOINT_H_

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/batching.h"
#include "api/report_json.h"
#include "frieze/session.h"

namespace frieze::server {

class Endpoint {
 public:
  // Leaves out the outputs that the protocols cannot carry. Throws Error if the model has a
  // conflict, if that leaves no output, or if they cannot carry an input.
  Endpoint(const Model& model, const SessionOptions& options);

  const std::vector<ValueInfo>& inputs() const { return report_.inputs; }
  const std::vector<ValueInfo>& outputs() const { return report_.outputs; }
  const std::vector<std::string>& outputs_left_out() const { return left_out_; }
  const tooling::RowProof& rows() const { return rows_; }
  // Shapes with their symbols, the contract and whether it batches, as `frieze check` has them.
  tooling::Json Contract() const;

  // It is made at the first call, since each signature's session has its own copy of the weights.
  const Session& session() const;

  // These throw Refusal for a name that the model lacks. An input that no output needs is null.
  const ValueInfo* FindInput(const std::string& name) const;
  const ValueInfo& FindOutput(const std::string& name) const;

  // The inputs in the session's order. Throws if they break the contract on sizes or on values.
  std::vector<NamedValue> Admit(const std::vector<NamedValue>& inputs) const;

 private:
  const ValueInfo* Find(const std::vector<ValueInfo>& infos, const std::string& name) const;

  std::vector<std::string> left_out_;
  Report report_;
  Model model_;
  tooling::RowProof rows_;
  SessionOptions options_;
  mutable std::mutex mutex_;
  mutable std::optional<Session> session_;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_ENDPOINT_H_
