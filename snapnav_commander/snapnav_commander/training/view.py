"""The size of the pictures that the commander is trained on."""

WIDTH, HEIGHT = 160, 120
