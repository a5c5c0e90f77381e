#include "loaders/onnx/signatures.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "frieze/onnx.pb.h"
#include "loaders/onnx/entries.h"

namespace frieze::onnx {
namespace {

struct Signature {
  std::string_view op_types;
  int most_inputs;
  std::string_view attributes = {};
};

constexpr int kAny = INT32_MAX;

// clang-format off
constexpr Signature kStandard[] = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Cos Cosh Det "
     "DynamicQuantizeLinear Erf Exp Expm1 Floor GlobalAveragePool GlobalMaxPool HardSwish "
     "Identity IsNaN Log Log1p Mish Neg NonZero Not OptionalGetElement OptionalHasElement "
     "Reciprocal Relu Round SequenceLength Sigmoid Sign Sin Sinh Size Softplus Softsign Sqrt"
     " Tan Tanh", 1},
    {"Add And Div Equal Greater Less Mul Or Pow Sub Xor", 2, "axis broadcast"},
    {"Affine HardSigmoid ParametricSoftplus ScaledTanh", 1, "alpha beta"},
    {"AffineGrid", 2, "align_corners"},
    {"ArgMax ArgMin", 1, "axis keepdims select_last_index"},
    {"Attention", 7,
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
     "right_window_size scale softcap softmax_precision"},
    {"AveragePool", 1, "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
    {"BatchNormalization", 5, "epsilon is_test momentum spatial training_mode"},
    {"Bernoulli", 1, "dtype seed"},
    {"BitCast", 1, "to"},
    {"BitShift", 2, "direction"},
    {"BitwiseAnd BitwiseOr BitwiseXor Expand GreaterOrEqual LessOrEqual MatMul PRelu "
     "SequenceAt SequenceErase StringConcat", 2},
    {"BlackmanWindow HannWindow", 1, "output_datatype periodic"},
    {"Cast", 1, "round_mode saturate to"},
    {"CastLike", 2, "round_mode saturate"},
    {"CausalConvWithState", 4, "activation dilation"},
    {"Celu Elu LeakyRelu Swish ThresholdedRelu", 1, "alpha"},
    {"CenterCropPad Squeeze Unsqueeze", 2, "axes"},
    {"Clip", 3, "max min"},
    {"Col2Im", 3, "dilations pads strides"},
    {"Compress Gather GatherElements", 2, "axis"},
    {"Concat", kAny, "axis"},
    {"ConcatFromSequence", 1, "axis new_axis"},
    {"Constant", 0,
     "sparse_value value value_float value_floats value_int value_ints value_string "
     "value_strings"},
    {"ConstantOfShape", 1, "value"},
    {"Conv", 3, "auto_pad dilations group kernel_shape pads strides"},
    {"ConvInteger", 4, "auto_pad dilations group kernel_shape pads strides"},
    {"ConvTranspose", 3,
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides"},
    {"Crop", 1, "border scale"},
    {"CumProd CumSum", 2, "exclusive reverse"},
    {"DFT", 3, "axis inverse onesided"},
    {"DeformConv", 5, "dilations group kernel_shape offset_group pads strides"},
    {"DepthToSpace SpaceToDepth", 1, "blocksize mode"},
    {"DequantizeLinear", 3, "axis block_size output_dtype"},
    {"DequantizePacked", 1, "format output_dtype shape"},
    {"Dropout", 3, "is_test ratio seed"},
    {"DynamicSlice MatMulInteger", 4},
    {"Einsum", kAny, "equation"},
    {"EyeLike", 1, "dtype k"},
    {"Flatten Hardmax LogCumSumExp LogSoftmax Softmax", 1, "axis"},
    {"GRU", 6,
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "linear_before_reset output_sequence"},
    {"GatherND", 2, "batch_dims"},
    {"GeGLU", 2, "approximate"},
    {"Gelu", 1, "approximate"},
    {"Gemm", 3, "alpha beta broadcast transA transB"},
    {"GlobalLpPool", 1, "p"},
    {"GridSample", 2, "align_corners mode padding_mode"},
    {"GroupNormalization", 3, "epsilon num_groups stash_type"},
    {"GroupedMatMul", 4, "transB"},
    {"HammingWindow", 1, "alpha beta output_datatype periodic"},
    {"If", 1, "else_branch then_branch"},
    {"ImageDecoder", 1, "pixel_format"},
    {"ImageScaler", 1, "bias scale"},
    {"InstanceNormalization", 3, "epsilon"},
    {"IsInf", 1, "detect_negative detect_positive"},
    {"LRN", 1, "alpha beta bias size"},
    {"LSTM", 8,
     "activation_alpha activation_beta activations clip direction hidden_size input_forget "
     "layout output_sequence"},
    {"LayerNormalization", 3, "axis epsilon stash_type"},
    {"LinearAttention", 6, "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
    {"Loop SequenceMap", kAny, "body"},
    {"LpNormalization", 1, "axis p"},
    {"LpPool", 1, "auto_pad ceil_mode dilations kernel_shape p pads strides"},
    {"Max Mean Min SequenceConstruct Sum", kAny},
    {"MaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
    {"MaxRoiPool", 2, "pooled_shape spatial_scale"},
    {"MaxUnpool", 3, "kernel_shape pads strides"},
    {"MeanVarianceNormalization", 1, "across_channels axes epsilon normalize_variance"},
    {"MelWeightMatrix", 5, "output_datatype"},
    {"Mod", 2, "fmod"},
    {"Multinomial", 1, "dtype sample_size seed"},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", 3, "ignore_index reduction"},
    {"NonMaxSuppression", 5, "center_point_box"},
    {"OneHot Scatter", 3, "axis"},
    {"Optional", 1, "type"},
    {"Pack", 1, "axis bits group_size output_type radix"},
    {"Pad", 4, "mode paddings pads value"},
    {"QLinearConv", 9, "auto_pad dilations group kernel_shape pads strides"},
    {"QLinearMatMul", 8},
    {"QuantizeLinear", 3, "axis block_size output_dtype precision saturate"},
    {"RMSNormalization SimplifiedLayerNormalization", 2, "axis epsilon stash_type"},
    {"RNN", 6,
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "output_sequence"},
    {"RandomNormal", 0, "dtype mean scale seed shape"},
    {"RandomNormalLike", 1, "dtype mean scale seed"},
    {"RandomUniform", 0, "dtype high low seed shape"},
    {"RandomUniformLike", 1, "dtype high low seed"},
    {"Range", 3, "stash_type"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
     "ReduceProd ReduceSum ReduceSumSquare", 2,
     "axes keepdims noop_with_empty_axes"},
    {"RegexFullMatch", 1, "pattern"},
    {"Reshape", 2, "allowzero shape"},
    {"Resize", 4,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
    {"ReverseSequence", 2, "batch_axis time_axis"},
    {"RoiAlign", 3,
     "coordinate_transformation_mode mode output_height output_width sampling_ratio "
     "spatial_scale"},
    {"RotaryEmbedding", 4, "interleaved num_heads rotary_embedding_dim"},
    {"STFT", 4, "onesided"},
    {"Scale", 1, "scale"},
    {"Scan", kAny,
     "body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes"
     " scan_output_directions"},
    {"ScatterElements", 3, "axis reduction"},
    {"ScatterND", 3, "reduction"},
    {"Selu", 1, "alpha gamma"},
    {"SequenceEmpty", 0, "dtype"},
    {"SequenceInsert Tile Where", 3},
    {"Shape", 1, "end start"},
    {"Shrink", 1, "bias lambd"},
    {"Slice", 5, "axes ends starts"},
    {"Split", 2, "axis num_outputs split"},
    {"SplitToSequence", 2, "axis keepdims"},
    {"StringNormalizer", 1, "case_change_action is_case_sensitive locale stopwords"},
    {"StringSplit", 1, "delimiter maxsplit"},
    {"SwiGLU", 2, "alpha"},
    {"TensorScatter", 3, "axis mode"},
    {"TfIdfVectorizer", 1,
     "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes "
     "pool_int64s pool_strings weights"},
    {"TopK", 2, "axis k largest sorted"},
    {"Transpose", 1, "perm"},
    {"Trilu", 2, "upper"},
    {"Unique", 1, "axis sorted"},
    {"Unpack", 2, "axis bits group_size radix"},
    {"Upsample", 2, "height_scale mode scales width_scale"},
};

constexpr Signature kMl[] = {
    {"ArrayFeatureExtractor", 2},
    {"Binarizer", 1, "threshold"},
    {"CastMap", 1, "cast_to map_form max_map"},
    {"CategoryMapper", 1, "cats_int64s cats_strings default_int64 default_string"},
    {"DictVectorizer", 1, "int64_vocabulary string_vocabulary"},
    {"FeatureVectorizer", kAny, "inputdimensions"},
    {"Imputer", 1,
     "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"},
    {"LabelEncoder", 1,
     "classes_strings default_float default_int64 default_string default_tensor keys_floats "
     "keys_int64s keys_strings keys_tensor values_floats values_int64s values_strings "
     "values_tensor"},
    {"LinearClassifier", 1,
     "classlabels_ints classlabels_strings coefficients intercepts multi_class "
     "post_transform"},
    {"LinearRegressor", 1, "coefficients intercepts post_transform targets"},
    {"Normalizer", 1, "norm"},
    {"OneHotEncoder", 1, "cats_int64s cats_strings zeros"},
    {"SVMClassifier", 1,
     "classlabels_ints classlabels_strings coefficients kernel_params kernel_type "
     "post_transform prob_a prob_b rho support_vectors vectors_per_class"},
    {"SVMRegressor", 1,
     "coefficients kernel_params kernel_type n_supports one_class post_transform rho "
     "support_vectors"},
    {"Scaler", 1, "offset scale"},
    {"TreeEnsemble", 1,
     "aggregate_function leaf_targetids leaf_weights membership_values n_targets "
     "nodes_falseleafs nodes_falsenodeids nodes_featureids nodes_hitrates "
     "nodes_missing_value_tracks_true nodes_modes nodes_splits nodes_trueleafs "
     "nodes_truenodeids post_transform tree_roots"},
    {"TreeEnsembleClassifier", 1,
     "base_values base_values_as_tensor class_ids class_nodeids class_treeids class_weights "
     "class_weights_as_tensor classlabels_int64s classlabels_strings nodes_falsenodeids "
     "nodes_featureids nodes_hitrates nodes_hitrates_as_tensor "
     "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids "
     "nodes_truenodeids nodes_values nodes_values_as_tensor post_transform"},
    {"TreeEnsembleRegressor", 1,
     "aggregate_function base_values base_values_as_tensor n_targets nodes_falsenodeids "
     "nodes_featureids nodes_hitrates nodes_hitrates_as_tensor "
     "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids "
     "nodes_truenodeids nodes_values nodes_values_as_tensor post_transform target_ids "
     "target_nodeids target_treeids target_weights target_weights_as_tensor"},
    {"ZipMap", 1, "classlabels_int64s classlabels_strings"},
};

constexpr Signature kPreview[] = {
    {"FlexAttention", 3, "prob_mod scale score_mod softmax_precision"},
};

constexpr Signature kTraining[] = {
    {"Adagrad", kAny, "decay_factor epsilon norm_coefficient"},
    {"Adam", kAny, "alpha beta epsilon norm_coefficient norm_coefficient_post"},
    {"Gradient", kAny, "xs y zs"},
    {"Momentum", kAny, "alpha beta mode norm_coefficient"},
};

constexpr Signature kContrib[] = {
    {"Attention", 7,
     "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
     "rotary_embedding_dim scale unidirectional"},
    {"BiasAdd", 3},
    {"BiasGelu BiasSplitGelu FastGelu MatMulInteger16", 2},
    {"CDist", 2, "metric"},
    {"DequantizeLinear QuantizeLinear", 3, "axis"},
    {"DynamicQuantizeLSTM", 12,
     "activation_alpha activation_beta activations clip direction hidden_size input_forget"},
    {"DynamicQuantizeMatMul QLinearSigmoid", 5},
    {"EmbedLayerNormalization", 9, "epsilon mask_index_type"},
    {"FusedConv", 4,
     "activation activation_params auto_pad dilations group kernel_shape pads strides"},
    {"FusedGemm", 3,
     "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"},
    {"FusedMatMul", 2, "alpha transA transB transBatchA transBatchB"},
    {"GatherBlockQuantized", 4, "bits block_size gather_axis quantize_axis"},
    {"Gelu", 1},
    {"GroupQueryAttention", 17,
     "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads "
     "local_window_size num_heads q_norm_epsilon qk_norm_epsilon qk_output "
     "rotary_interleaved scale sliding_window_cache smooth_softmax softcap v_quant_type"},
    {"MatMulBnb4", 3, "K N block_size quant_type training_mode transB"},
    {"MatMulIntegerToFloat", 7},
    {"MatMulNBits", 6, "K N accuracy_level bits block_size weight_prepacked"},
    {"MultiHeadAttention", 10, "mask_filter_value num_heads scale unidirectional"},
    {"MurmurHash3", 1, "positive seed"},
    {"NhwcMaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads strides"},
    {"QAttention", 9,
     "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional"},
    {"QEmbedLayerNormalization", 18, "epsilon"},
    {"QGemm", 9, "alpha transA transB"},
    {"QLinearAdd QLinearMul", 8},
    {"QLinearAveragePool", 5,
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides"},
    {"QLinearConcat", kAny, "axis"},
    {"QLinearConv", 9, "auto_pad channels_last dilations group kernel_shape pads strides"},
    {"QLinearGlobalAveragePool", 5, "channels_last"},
    {"QLinearLeakyRelu", 5, "alpha"},
    {"QLinearReduceMean", 5, "axes keepdims"},
    {"QLinearSoftmax", 5, "axis opset"},
    {"QLinearWhere", 9},
    {"QuickGelu", 1, "alpha"},
    {"RotaryEmbedding", 4, "interleaved is_packed_batching num_heads rotary_embedding_dim scale"},
    {"SkipLayerNormalization", 5, "epsilon"},
    {"SkipSimplifiedLayerNormalization", 4, "epsilon"},
    {"Tokenizer", 1, "mark mincharnum pad_value separators tokenexp"},
    {"TransposeMatMul", 2, "alpha transA transB"},
    {"Trilu", 2, "upper"},
};
// clang-format on

struct Domain {
  std::string_view name;
  int64_t newest_opset;
  std::span<const Signature> signatures;
};

constexpr Domain kDomains[] = {
    {"", 29, kStandard},
    {"ai.onnx.ml", 5, kMl},
    {"ai.onnx.preview", 1, kPreview},
    {"ai.onnx.preview.training", 1, kTraining},
    {kMicrosoft, 0, kContrib},
};

// Attributes that a standard op lost in some opset, and without which a node would still run.
struct Dropped {
  std::string_view op_types;
  std::string_view attribute;
  int64_t opset;
};

constexpr Dropped kDropped[] = {
    {"Add And Div Equal Greater Less Mul Or Pow Sub Xor", "axis", 7},
    {"Clip", "max", 11},
    {"Clip", "min", 11},
    {"DFT", "axis", 20},
    {"Pad", "value", 11},
    {"Slice", "axes", 10},
    {"Squeeze", "axes", 13},
};

struct Taken {
  int most_inputs;
  std::vector<std::string> attributes;
};

std::vector<std::string> Words(std::string_view text) {
  return absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
}

const Taken* FindTaken(std::string_view domain_name, std::string_view op_type) {
  using Table = absl::flat_hash_map<std::string, Taken>;
  static const Table* const kTable = [] {
    auto* table = new Table;
    for (const Domain& domain : kDomains) {
      for (const Signature& signature : domain.signatures) {
        const Taken taken = {signature.most_inputs, Words(signature.attributes)};
        for (const std::string& name : Words(signature.op_types)) {
          table->emplace(QualifiedName(domain.name, name), taken);
        }
      }
    }
    return table;
  }();
  const auto found = kTable->find(QualifiedName(domain_name, op_type));
  return found == kTable->end() ? nullptr : &found->second;
}

absl::Status CheckNotDropped(std::string_view op_type, std::string_view attribute, int64_t opset) {
  for (const Dropped& dropped : kDropped) {
    if (attribute != dropped.attribute || opset < dropped.opset) continue;
    const std::vector<std::string> op_types = Words(dropped.op_types);
    if (std::find(op_types.begin(), op_types.end(), op_type) == op_types.end()) continue;
    return InvalidModel("has the attribute ", Quoted{attribute}, ", which was dropped in opset ",
                        dropped.opset, ", but the model uses opset ", opset);
  }
  return absl::OkStatus();
}

// Notes for tools, and the hints of opset 1 about memory.
bool MeansNothing(std::string_view attribute) {
  return attribute.starts_with('_') || attribute == "consumed_inputs";
}

}  // namespace

bool MayBeNewer(std::string_view domain, int64_t opset) {
  return std::any_of(std::begin(kDomains), std::end(kDomains), [&](const Domain& known) {
    return known.name == domain && opset > known.newest_opset;
  });
}

absl::Status CheckSignature(const NodeProto& node, std::string_view domain, int64_t opset) {
  const Taken* taken = FindTaken(domain, node.op_type());
  if (taken == nullptr) return absl::OkStatus();
  const std::vector<std::string>& known = taken->attributes;
  std::string lacks;
  absl::flat_hash_set<std::string_view> seen;
  for (const AttributeProto& attribute : node.attribute()) {
    if (MeansNothing(attribute.name())) continue;
    if (!seen.insert(attribute.name()).second) {
      return InvalidModel("has the attribute ", Quoted{attribute.name()}, " twice");
    }
    if (domain.empty()) FRIEZE_TRY(CheckNotDropped(node.op_type(), attribute.name(), opset));
    if (std::find(known.begin(), known.end(), attribute.name()) != known.end()) continue;
    lacks += Cat(", attribute ", Quoted{attribute.name()});
  }
  for (int i = taken->most_inputs; i < node.input_size(); ++i) {
    if (!node.input(i).empty() && MayBeNewer(domain, opset)) lacks += Cat(", input ", i);
  }
  return lacks.empty() ? absl::OkStatus() : NotSupported(lacks.substr(2));
}

}  // namespace frieze::onnx
