//! How much of a server's certificate is checked, which `sslmode` says as it does to libpq.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::keywords::Keywords;
use crate::tls::client_config;

pub(super) fn config(keywords: &Keywords) -> Result<ClientConfig, String> {
    let mut config = client_config();
    // A server that is spoken to in TLS from the first byte insists on it.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    let provider = config.crypto_provider().clone();
    let mode = keywords.get("sslmode").unwrap_or("prefer");
    if mode == "disable" {
        return Ok(config);
    }
    if let Some(path) = keywords.file("sslcert", ".postgresql/postgresql.crt") {
        let key = keywords.file("sslkey", ".postgresql/postgresql.key");
        let key = PrivateKeyDer::from_pem_file(key.ok_or("`sslcert` needs an `sslkey`")?)
            .map_err(|cause| format!("cannot read `sslkey`: {cause}"))?;
        let identity = CertifiedKey::from_der(certificates("sslcert", &path)?, key, &provider)
            .map_err(|cause| format!("cannot use `sslcert` with `sslkey`: {cause}"))?;
        config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    let root_file = keywords.file("sslrootcert", ".postgresql/root.crt");
    let is_system = keywords.get("sslrootcert") == Some("system");
    let trusted = match (root_file.filter(|_| !is_system), mode) {
        (Some(path), _) => certificates("sslrootcert", &path)?,
        (None, "verify-full") => return Ok(config),
        // Anyone can have a certificate that the system trusts, under some name.
        (None, _) if is_system || mode == "verify-ca" => {
            return Err("use `sslmode=verify-full`, or name a file in `sslrootcert`".to_owned());
        }
        (None, _) => Vec::new(),
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    config
        .dangerous()
        .set_certificate_verifier(Arc::new(Verifier {
            trusted,
            roots,
            checks_name: mode == "verify-full",
            algorithms: provider.signature_verification_algorithms,
        }));
    Ok(config)
}

/// At least one.
fn certificates(keyword: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let found =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match found {
        Ok(found) if found.is_empty() => Err(format!("`{keyword}` holds no certificate")),
        found => found.map_err(|cause| format!("cannot read `{keyword}`: {cause}")),
    }
}

#[derive(Debug)]
struct Verifier {
    /// With none, the connection is encrypted and any certificate will do.
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed certificate is often its own root, which `webpki` takes for no server's.
        if !self.trusted.is_empty() && !self.trusted.contains(certificate) {
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                chain,
                now,
                algorithms,
            )?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
