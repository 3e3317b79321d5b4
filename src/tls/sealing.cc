#include "tls/sealing.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <memory>

namespace weft {
namespace {

constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;

const unsigned char* Bytes(Text text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* MutableBytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

// Encrypts and writes `tag`, or decrypts and checks `tag`.
absl::StatusOr<std::string> Cipher(Text key, Text nonce, Text input, bool encrypts,
                                   std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owned(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owned.get();
  std::string output(input.size(), '\0');
  int length = 0;
  const bool done =
      context != nullptr && key.size() == SHA256_DIGEST_LENGTH && input.size() <= INT32_MAX &&
      EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, Bytes(key), Bytes(nonce),
                        encrypts ? 1 : 0) == 1 &&
      EVP_CipherUpdate(context, MutableBytes(output), &length, Bytes(input),
                       static_cast<int>(input.size())) == 1 &&
      (encrypts ||
       EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()) == 1) &&
      EVP_CipherFinal_ex(context, MutableBytes(output), &length) == 1 &&
      (!encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()) == 1);
  if (!done)
    return absl::DataLossError(encrypts
                                   ? "it cannot be encrypted"
                                   : "it is damaged, or was encrypted under another authority");
  return output;
}

}  // namespace

std::string Seal(Text key, Text data) {
  std::string seal(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Bytes(data), data.size(),
           MutableBytes(seal), nullptr) == nullptr)
    std::abort();
  return seal;
}

bool HasSeal(Text key, Text data, Text seal) {
  const std::string right = Seal(key, data);
  return seal.size() == right.size() && CRYPTO_memcmp(seal.data(), right.data(), right.size()) == 0;
}

absl::StatusOr<std::string> Encrypt(Text key, Text plain) {
  std::string nonce(kNonceBytes, '\0');
  std::string tag(kTagBytes, '\0');
  if (RAND_bytes(MutableBytes(nonce), kNonceBytes) != 1)
    return absl::InternalError("there are no random numbers");
  WEFT_ASSIGN_OR_RETURN(const std::string cipher, Cipher(key, nonce, plain, true, tag));
  return absl::StrCat(nonce, tag, cipher);
}

absl::StatusOr<std::string> Decrypt(Text key, Text sealed) {
  if (sealed.size() < kNonceBytes + kTagBytes) return absl::DataLossError("it is cut short");
  std::string tag(sealed.substr(kNonceBytes, kTagBytes));
  return Cipher(key, sealed.substr(0, kNonceBytes), sealed.substr(kNonceBytes + kTagBytes), false,
                tag);
}

}  // namespace weft
