"""The smallest allowed changes that would have turned an adverse score into a favourable one."""
