"""The five stages: plain transformations that either runtime can drive."""
