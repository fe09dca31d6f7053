"""A small certificate authority, as an institution would have."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

PASSWORD = "correct horse"


class Authority:
    def __init__(self, folder, name="Example Bank Root"):
        self.folder, self.name = folder, x509.Name.from_rfc4514_string(f"CN={name}")
        self.key = rsa.generate_private_key(65537, 2048)
        self.certificate = self._certify(self.name, self.key, is_authority=True)
        self.pem = folder / f"{name}.pem"
        self.pem.write_bytes(self.certificate.public_bytes(serialization.Encoding.PEM))

    def issue(self, name):
        """The path of a PKCS#12 file in that name."""
        key = rsa.generate_private_key(65537, 2048)
        certificate = self._certify(x509.Name.from_rfc4514_string(f"CN={name}"), key, is_authority=False)
        encryption = serialization.BestAvailableEncryption(PASSWORD.encode())
        path = self.folder / f"{name}.p12"
        path.write_bytes(
            pkcs12.serialize_key_and_certificates(b"key", key, certificate, [self.certificate], encryption)
        )
        return path

    def _certify(self, subject, key, *, is_authority):
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder(self.name, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=30))
            .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
            .sign(self.key, hashes.SHA256())
        )
