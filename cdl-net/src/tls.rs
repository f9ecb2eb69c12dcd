//! The TLS configuration of every outgoing connection.

use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore};

/// Trusts the system's certificates, or those that `SSL_CERT_FILE` or `SSL_CERT_DIR` names.
///
/// It names its provider, so it neither needs nor sets the process-wide one, which is the host's.
/// A machine without certificates can still use plain connections.
pub fn client_config() -> ClientConfig {
    static CONFIG: LazyLock<ClientConfig> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds far faster"
        )]
        let provider = rustls::crypto::ring::default_provider();
        ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_root_certificates(roots)
            .with_no_client_auth()
    });
    CONFIG.clone()
}
