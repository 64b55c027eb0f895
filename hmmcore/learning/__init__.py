"""Learners that choose their own starting values, or go beyond batch EM. They build on em/."""
