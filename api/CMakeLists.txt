frieze_room(api USES core PRIVATE frieze_inference frieze_ops frieze_loaders frieze_passes frieze_runtime)
