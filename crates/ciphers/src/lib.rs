//! Plain reference models of lightweight block ciphers.
