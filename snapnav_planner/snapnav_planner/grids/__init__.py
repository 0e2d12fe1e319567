"""The grid worlds of Tamar et al., seen through a 5 x 5 view."""
