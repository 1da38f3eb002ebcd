"""What `make bench` compares reseed with. Each peer runs a reseed model's weights in another engine."""
