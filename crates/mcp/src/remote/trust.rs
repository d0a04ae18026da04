//! Which certificates are trusted on Linux. Elsewhere the system decides.
//!
//! WebPKI refuses two things that `openssl req -x509` does by default, and that curl and Node.js accept: a server's own
//! certificate that is marked as an authority, and a host that is named only in the subject. Both are let through
//! here, but only for a certificate that is itself in the user's store.

use std::collections::HashSet;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// The DER of the object identifier 2.5.4.3.
const COMMON_NAME: [u8; 5] = [0x06, 0x03, 0x55, 0x04, 0x03];

#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    /// The digests of the certificates in the store.
    stored: HashSet<blake3::Hash>,
}

/// Reads the system's certificates. Nothing if there are none.
pub fn config() -> Option<ClientConfig> {
    let certificates = rustls_native_certs::load_native_certs().certs;
    let stored = certificates.iter().map(|certificate| blake3::hash(certificate)).collect();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    let provider = CryptoProvider::get_default()?;
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build().ok()?;
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().ok()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(Verifier { usual, stored }));
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
    Some(config)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(fault))
                if is_default_of_openssl(&fault) && self.stored.contains(&blake3::hash(certificate)) =>
            {
                check_name(certificate, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

/// WebPKI checks the dates before either of these, so an expired certificate never gets this far.
fn is_default_of_openssl(fault: &CertificateError) -> bool {
    match fault {
        CertificateError::Other(other) => matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)),
        fault => names_no_host(fault),
    }
}

fn names_no_host(fault: &CertificateError) -> bool {
    matches!(fault, CertificateError::NotValidForNameContext { presented, .. } if presented.is_empty())
}

fn check_name(certificate: &CertificateDer, name: &ServerName) -> Result<(), Error> {
    match verify_server_name(&ParsedCertificate::try_from(certificate)?, name) {
        Err(Error::InvalidCertificate(fault)) if names_no_host(&fault) && has_common_name(certificate, name) => Ok(()),
        verdict => verdict,
    }
}

fn has_common_name(certificate: &CertificateDer, name: &ServerName) -> bool {
    let Ok(parsed) = webpki::EndEntityCert::try_from(certificate) else { return false };
    let name = name.to_str();
    // The identifier is followed by a string's tag, its length and its text.
    parsed.subject().windows(COMMON_NAME.len() + 2 + name.len()).any(|field| {
        matches!(field.strip_prefix(&COMMON_NAME), Some([_, length, text @ ..])
            if usize::from(*length) == name.len() && text.eq_ignore_ascii_case(name.as_bytes()))
    })
}
