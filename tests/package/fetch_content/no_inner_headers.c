#if __has_include("core/op.h") || __has_include("frieze/onnx.pb.h")
#error "the host can include Frieze's inner headers"
#endif
