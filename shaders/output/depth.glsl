// Only the depth is kept, so there is nothing to write.
