"""The EM algorithm (Baum-Welch) from given starting values, written once over the parts."""
