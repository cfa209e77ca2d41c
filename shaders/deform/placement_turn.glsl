// The rest of a placement. It comes after the vertex hook, which works in the mesh's space.
#slot deform
mm_apply(mat3(mm_model_from_mesh), position, normal);
