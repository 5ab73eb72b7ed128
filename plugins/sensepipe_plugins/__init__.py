"""The plugins that ship with sensepipe. Each is registered by entry point, like anyone's."""
