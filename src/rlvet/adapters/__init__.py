"""Gives every framework's environments one interface, and keeps their raw return values.

A framework is recognised by `adapter_for`, in `kinds/<kind>/handler.py`.
"""
