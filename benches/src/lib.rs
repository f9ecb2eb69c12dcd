//! The data that the benchmarks and the comparison with peers share.

pub mod invoices;
