"""What operators and engineers do to a running pipeline."""
