"""Factorial HMMs: several hidden chains whose contributions add up to one signal."""
