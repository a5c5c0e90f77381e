#include "ops/suppress.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

struct BoundingBox {
  float top, left, bottom, right;

  float area() const { return (bottom - top) * (right - left); }
};

BoundingBox ReadBox(const float* p, BoxForm form) {
  if (form == BoxForm::kCentered) {
    return {p[0] - p[2] / 2, p[1] - p[3] / 2, p[0] + p[2] / 2, p[1] + p[3] / 2};
  }
  return {std::min(p[0], p[2]), std::min(p[1], p[3]), std::max(p[0], p[2]), std::max(p[1], p[3])};
}

float IntersectionOverUnion(const BoundingBox& a, const BoundingBox& b) {
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  if (height <= 0 || width <= 0 || a.area() <= 0 || b.area() <= 0) return 0;
  return height * width / (a.area() + b.area() - height * width);
}

// The boxes of one class in one picture.
struct BoxGroup {
  int64_t id;
  int64_t count;
  BoxForm form;
  const float* boxes;
  int64_t box_stride;
  const float* scores;
  int64_t score_stride;

  float Overlap(int64_t i, int64_t j) const {
    if (form == BoxForm::kOverlaps) return boxes[i * box_stride + j];
    return IntersectionOverUnion(ReadBox(boxes + i * box_stride, form),
                                 ReadBox(boxes + j * box_stride, form));
  }
};

struct Limits {
  int64_t most = 0;
  float overlap = 0;
  std::optional<float> score = {};
  float sigma = 0;

  bool Admit(float x) const { return score ? x > *score : !std::isnan(x); }
};

struct Pick {
  float score;
  int64_t group;
  int64_t box;
  size_t unmet;  // The first of the kept boxes that it has not been compared with.
};

bool Worse(const Pick& a, const Pick& b) {
  return a.score != b.score ? a.score < b.score
                            : std::pair(a.group, a.box) > std::pair(b.group, b.box);
}

// Appends the boxes that stay to `kept`, best first.
void Thin(const BoxGroup& group, const Limits& limits, std::vector<Pick>& heap,
          std::vector<Pick>& kept) {
  const size_t first = kept.size();
  heap.clear();
  for (int64_t i = 0; i < group.count; ++i) {
    const float score = group.scores[i * group.score_stride];
    if (limits.Admit(score)) heap.push_back({score, group.id, i, first});
  }
  std::make_heap(heap.begin(), heap.end(), Worse);

  while (!heap.empty() && std::cmp_less(kept.size() - first, limits.most)) {
    std::pop_heap(heap.begin(), heap.end(), Worse);
    Pick pick = heap.back();
    heap.pop_back();
    const float score = pick.score;
    bool alive = true;
    // Boxes that overlap tend to score alike, so the latest kept is the likeliest to drop it.
    for (size_t i = kept.size(); alive && i > pick.unmet; --i) {
      const float overlap = group.Overlap(pick.box, kept[i - 1].box);
      if (limits.sigma > 0) {
        pick.score *= std::exp(-0.5F / limits.sigma * overlap * overlap);
        alive = limits.Admit(pick.score);
      } else if (overlap > limits.overlap) {
        alive = false;
      }
    }
    if (!alive) continue;
    pick.unmet = kept.size();
    if (pick.score == score) {
      kept.push_back(pick);
    } else {
      heap.push_back(pick);
      std::push_heap(heap.begin(), heap.end(), Worse);
    }
  }
}

// `sigma` is -1 for an op that has none.
absl::StatusOr<Limits> ReadLimits(const Call& call, BoxForm form, int most, int overlap, int score,
                                  int sigma) {
  Limits limits;
  if (call.has_input(most)) {
    FRIEZE_ASSIGN(const std::vector<int64_t> counts, ToInts(call.input(most)));
    limits.most = counts[0];
  }
  if (call.has_input(overlap)) limits.overlap = *call.in<float>(overlap);
  if (call.has_input(score)) limits.score = *call.in<float>(score);
  if (sigma >= 0 && call.has_input(sigma)) limits.sigma = *call.in<float>(sigma);
  if (form != BoxForm::kOverlaps && !(limits.overlap >= 0 && limits.overlap <= 1)) {
    return InvalidInput("needs an overlap threshold from 0 to 1, but gets ", limits.overlap);
  }
  if (!(limits.sigma >= 0)) {
    return InvalidInput("needs a sigma from 0 up, but gets ", limits.sigma);
  }
  return limits;
}

absl::Status GivePicks(const NonMaxSuppression& op, const std::vector<Pick>& kept, int64_t rows,
                       int64_t classes, const Call& call) {
  FRIEZE_ASSIGN(Tensor indices, op.batched ? AllocateTensor(DType::kInt64, Shape{rows, 3})
                                           : AllocateTensor(DType::kInt32, Shape{rows}));
  FRIEZE_ASSIGN(Tensor scores, AllocateTensor(DType::kFloat32, Shape{rows}));
  for (int64_t i = 0; i < rows; ++i) {
    const Pick pick = i < std::ssize(kept) ? kept[i] : Pick{};
    MutableData<float>(scores)[i] = pick.score;
    if (op.batched) {
      const int64_t row[] = {pick.group / classes, pick.group % classes, pick.box};
      std::copy_n(row, 3, MutableData<int64_t>(indices) + 3 * i);
    } else {
      MutableData<int32_t>(indices)[i] = static_cast<int32_t>(pick.box);
    }
  }
  call.Give(0, std::move(indices));
  call.Give(1, std::move(scores));
  call.Give(2, ScalarTensor(static_cast<int32_t>(kept.size())));
  return absl::OkStatus();
}

// The rules of an input that is a number of boxes, and that number.
Dim CountIn(Solver& s, int input) {
  if (!s.has_input(input)) return 0;
  const Fact count = s.input(input);
  s.Require(count.dtype(), IsInteger, "an integer number of boxes to keep");
  s.Equal(count.size(), 1, "a single number of boxes to keep");
  const std::optional<Dims> elements = count.elements();
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

void RequireFloats(Solver& s, int first_threshold) {
  s.Equal(s.input(0).dtype(), DType::kFloat32);
  s.Equal(s.input(1).dtype(), DType::kFloat32);
  for (int i = first_threshold; i < s.input_count(); ++i) {
    if (!s.has_input(i)) continue;
    s.Equal(s.input(i).dtype(), DType::kFloat32);
    s.Equal(s.input(i).size(), 1, "a single number in input ", i);
  }
}

}  // namespace

void NonMaxSuppression::Rules(Solver& s) const {
  const Fact boxes = s.input(0), scores = s.input(1);
  RequireFloats(s, kOverlap);
  s.Equal(s.output(0).dtype(), batched ? DType::kInt64 : DType::kInt32);
  s.Equal(s.output(1).dtype(), DType::kFloat32);
  s.Equal(s.output(2).dtype(), DType::kInt32);
  s.Equal(s.output(2).shape(), Dims{});
  s.Equal(boxes.rank(), batched ? 3 : 2);
  s.Equal(scores.rank(), batched ? 3 : 1);
  s.Equal(boxes.dim(-2), scores.dim(-1), "a score for each box");
  s.Equal(boxes.dim(-1), form == BoxForm::kOverlaps ? scores.dim(-1) : Dim(4),
          form == BoxForm::kOverlaps ? "square overlaps" : "4 numbers for a box");
  if (batched) s.Equal(boxes.dim(0), scores.dim(0), "equal batch sizes");

  const Dim most = CountIn(s, kMost);
  if (!batched) s.Require(most >= 0, "cannot keep ", most, " boxes");
  const Dim groups = batched ? scores.dim(0) * scores.dim(1) : Dim(1);
  const Dim each = most.constant() ? Clamp(most, 0, scores.dim(-1)) : scores.dim(-1);
  const Dim rows = padded ? most : s.DataDependent(groups * each);
  s.Equal(s.output(0).shape(), batched ? Dims{rows, 3} : Dims{rows});
  s.Equal(s.output(1).shape(), Dims{rows});
}

KernelOr NonMaxSuppression::Bind(Binder& /*b*/) const {
  return Kernel::Making([op = *this, heap = std::vector<Pick>(),
                         kept = std::vector<Pick>()](const Call& call) mutable {
    const absl::StatusOr<Limits> limits =
        ReadLimits(call, op.form, kMost, kOverlap, kScore, kSigma);
    if (!limits.ok()) return limits.status();
    const Shape& shape = call.input_shape(1);
    const int64_t count = shape.back(), classes = op.batched ? shape[1] : 1;
    const int64_t stride = call.input_shape(0).back();
    kept.clear();
    for (int64_t id = 0; id * count < call.input(1).size(); ++id) {
      Thin({id, count, op.form, call.in<float>(0) + id / classes * count * stride, stride,
            call.in<float>(1) + id * count, 1},
           *limits, heap, kept);
    }
    return GivePicks(op, kept, op.padded ? limits->most : std::ssize(kept), classes, call);
  });
}

void CombinedNonMaxSuppression::Rules(Solver& s) const {
  const Fact boxes = s.input(0), scores = s.input(1);
  RequireFloats(s, kOverlap);
  for (int i = 0; i < 3; ++i) s.Equal(s.output(i).dtype(), DType::kFloat32);
  s.Equal(s.output(3).dtype(), DType::kInt32);
  s.Equal(boxes.rank(), 4);
  s.Equal(scores.rank(), 3);
  s.Equal(boxes.dim(0), scores.dim(0), "equal batch sizes");
  s.Equal(boxes.dim(1), scores.dim(1), "scores for each box");
  s.Equal(boxes.dim(3), 4, "4 numbers for a box");
  const Dim batch = scores.dim(0), classes = scores.dim(2);
  s.Require(boxes.dim(2) == 1 || boxes.dim(2) == classes, "needs boxes for 1 class or for all ",
            classes, ", but gets them for ", boxes.dim(2));

  const Dim each = CountIn(s, kMostPerClass), most = CountIn(s, kMost);
  s.Require(each >= 1 && most >= 1, "cannot keep ", each, " boxes of a class and ", most,
            " in all");
  const Dim rows = pad_per_class ? Min(most, each * classes) : most;
  s.Equal(s.output(0).shape(), Dims{batch, rows, 4});
  s.Equal(s.output(1).shape(), Dims{batch, rows});
  s.Equal(s.output(2).shape(), Dims{batch, rows});
  s.Equal(s.output(3).shape(), Dims{batch});
}

KernelOr CombinedNonMaxSuppression::Bind(Binder& /*b*/) const {
  return Kernel::Running([op = *this, heap = std::vector<Pick>(),
                          kept = std::vector<Pick>()](const Call& call) mutable -> absl::Status {
    FRIEZE_ASSIGN(const Limits limits,
                  ReadLimits(call, BoxForm::kCorners, kMostPerClass, kOverlap, kScore, -1));
    const Shape& shape = call.input_shape(1);
    const int64_t count = shape[1], classes = shape[2], rows = call.output_shape(1)[1];
    const int64_t stride = call.input_shape(0)[2] * 4, class_stride = stride == 4 ? 0 : 4;
    for (int i = 0; i < 3; ++i) std::fill_n(call.out<float>(i), call.output(i).size(), 0.0F);

    for (int64_t picture = 0; picture < shape[0]; ++picture) {
      const float* boxes = call.in<float>(0) + picture * count * stride;
      const float* scores = call.in<float>(1) + picture * count * classes;
      kept.clear();
      for (int64_t c = 0; c < classes && count > 0; ++c) {
        Thin({c, count, BoxForm::kCorners, boxes + c * class_stride, stride, scores + c, classes},
             limits, heap, kept);
      }
      std::sort(kept.rbegin(), kept.rend(), Worse);
      const int64_t found = std::min<int64_t>(rows, std::ssize(kept));
      for (int64_t i = 0; i < found; ++i) {
        const int64_t row = picture * rows + i;
        const float* box = boxes + kept[i].box * stride + kept[i].group * class_stride;
        std::transform(box, box + 4, call.out<float>(0) + 4 * row,
                       [&](float x) { return op.clip ? std::clamp(x, 0.0F, 1.0F) : x; });
        call.out<float>(1)[row] = kept[i].score;
        call.out<float>(2)[row] = static_cast<float>(kept[i].group);
      }
      call.out<int32_t>(3)[picture] = static_cast<int32_t>(found);
    }
    return absl::OkStatus();
  });
}

}  // namespace frieze
