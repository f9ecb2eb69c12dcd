//! What a capture means, as a host sees it.

mod children;
mod compiling;
mod csv;
mod drafts;
mod expressions;
mod fast_path;
mod feed;
mod hold;
mod keys;
mod mapping;
mod model;
mod plain;
mod reading;
mod real_authoring;
mod refusals;
mod samples;
mod schemas;
mod state;
mod triggers;
mod updates;
