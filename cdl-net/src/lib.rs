#![doc = include_str!("../README.md")]

#[cfg(feature = "postgres")]
pub mod postgres;
pub mod tls;
