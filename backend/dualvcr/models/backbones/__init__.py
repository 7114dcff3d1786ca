"""Pretrained networks, and what running them takes: the Hub, devices, precision, batching and adapters."""
