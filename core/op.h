// An op is a plain struct of attributes, with these members:
//
//   std::string_view name() const;       For listings and profiles.
//   void Rules(Solver&) const;           The one statement of its dtypes and shapes.
//
// and one of these two:
//
//   KernelOr Bind(Binder&) const;        Its kernel.
//   EdgesOr Lower(Builder&) const;       Other ops that compute its outputs.
//
// These are optional:
//
//   std::optional<Edges> Reorder(Builder&, Ints order) const;
//       The same outputs, computed on inputs whose axis i is this node's axis order[i]; or nothing,
//       with nothing added to the graph, if the op cannot. The layout pass sinks Transposes so.
//   void Gradient(Backward&) const;
//       Gives the gradients of its inputs, from those of its outputs. See ops/backward.h. An op
//       that is lowered needs none.
//   Reading Reads(const Builder&, int input, int axis) const;
//       Whether that axis can hold a batch. An op that is pointwise or lowered needs none.
//   static constexpr Traits kTraits;
//
// `Op` holds any such struct, and is what a node carries.

#ifndef FRIEZE_CORE_OP_H_
#define FRIEZE_CORE_OP_H_

#include <memory>
#include <optional>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "core/edge.h"
#include "core/kernel.h"
#include "core/shapes.h"
#include "core/status.h"

namespace frieze {

class Backward;
class Binder;
class Builder;
class Solver;

using EdgesOr = absl::StatusOr<Edges>;

struct Traits {
  // Each output element depends only on the input elements at its own position, after broadcasting.
  bool pointwise = false;
  // Its tuned kernel wants the channels last, so the layout pass always asks it to Reorder.
  bool spatial = false;
  // Its outputs are not a function of its inputs, so it is never folded or merged.
  bool random = false;
  // It runs even if nothing reads its outputs.
  bool root = false;
};

// What an op does along one axis of one input. passes/rows.h proves from these that the rows of a
// batch do not affect one another.
enum class Reading : uint8_t {
  kTogether,   // Nothing is promised.
  kApart,      // If the axis is in the outputs at its full size, each position was treated alone.
  kReshaped,   // Output 0 has the input's elements, in order.
  kShapeOnly,  // The elements are not read.
  kSizes,      // The input settles the shape of output 0, and nothing else.
  kRepeats,    // The same, and that shape is filled with copies of input 0.
};

constexpr Reading ApartIf(bool is) { return is ? Reading::kApart : Reading::kTogether; }

class Op;

template <class T>
concept OpStruct = !std::is_same_v<T, Op> && requires(const T& op) {
  op.name();
  &T::Rules;
};

class Op {
 public:
  template <OpStruct T>
  Op(T op)  // NOLINT(google-explicit-constructor)
      : held_(std::make_shared<const Holder<T>>(std::move(op))) {}

  // The struct that this holds, if it is a T; or else null.
  template <class T>
  const T* As() const {
    return static_cast<const T*>(held_->Get(typeid(T)));
  }

  std::string_view name() const { return held_->name(); }
  Traits traits() const { return held_->traits(); }
  bool is_composite() const { return held_->is_composite(); }  // It has Lower and no Bind.

  void Rules(Solver& s) const { held_->Rules(s); }
  KernelOr Bind(Binder& b) const { return held_->Bind(b); }
  EdgesOr Lower(Builder& b) const { return held_->Lower(b); }
  std::optional<Edges> Reorder(Builder& b, Ints order) const { return held_->Reorder(b, order); }
  void Gradient(Backward& g) const { held_->Gradient(g); }
  Reading Reads(const Builder& b, int input, int axis) const {
    return held_->Reads(b, input, axis);
  }

 private:
  // The base says what an op without each hook does.
  class Held {
   public:
    virtual ~Held();
    virtual const void* Get(const std::type_info& type) const = 0;
    virtual std::string_view name() const = 0;
    virtual Traits traits() const = 0;
    virtual bool is_composite() const = 0;
    virtual void Rules(Solver& s) const = 0;
    virtual KernelOr Bind(Binder& b) const;
    virtual EdgesOr Lower(Builder& b) const;
    virtual std::optional<Edges> Reorder(Builder& b, Ints order) const;
    virtual void Gradient(Backward& g) const = 0;
    virtual Reading Reads(const Builder& b, int input, int axis) const = 0;
  };

  template <class T>
  class Holder final : public Held {
   public:
    explicit Holder(T op) : op_(std::move(op)) {}

    const void* Get(const std::type_info& type) const override {
      return type == typeid(T) ? &op_ : nullptr;
    }
    std::string_view name() const override { return op_.name(); }
    Traits traits() const override {
      if constexpr (requires { T::kTraits; }) return T::kTraits;
      return {};
    }
    bool is_composite() const override { return kComposite; }
    void Rules(Solver& s) const override { op_.Rules(s); }
    KernelOr Bind(Binder& b) const override {
      if constexpr (requires { &T::Bind; }) return op_.Bind(b);
      return Held::Bind(b);
    }
    EdgesOr Lower(Builder& b) const override {
      if constexpr (kComposite) return op_.Lower(b);
      return Held::Lower(b);
    }
    std::optional<Edges> Reorder(Builder& b, Ints order) const override {
      if constexpr (requires { &T::Reorder; }) return op_.Reorder(b, order);
      return Held::Reorder(b, order);
    }
    void Gradient(Backward& g) const override {
      if constexpr (requires { &T::Gradient; }) op_.Gradient(g);
    }
    Reading Reads(const Builder& b, int input, int axis) const override {
      if constexpr (requires { &T::Reads; }) return op_.Reads(b, input, axis);
      return ApartIf(traits().pointwise);
    }

   private:
    static constexpr bool kComposite = requires { &T::Lower; };

    T op_;
  };

  std::shared_ptr<const Held> held_;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_OP_H_
