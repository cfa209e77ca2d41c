#slot deform
mm_cut_placement = mm_model_from_mesh;
