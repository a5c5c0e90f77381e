#include "kernels/fingerprint.h"

#include <bit>
#include <cstring>
#include <utility>

namespace frieze::kernels {
namespace {

using std::rotr;

constexpr uint64_t kPrime0 = 0xC3A5C85C97CB3127, kPrime1 = 0xB492B66FBE98F273,
                   kPrime2 = 0x9AE16A3B2F90404F;

struct Pair {
  uint64_t a = 0, b = 0;
};

template <class T = uint64_t>
uint64_t Read(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  T word;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

uint64_t Smear(uint64_t x) { return x ^ x >> 47; }

uint64_t Merge(Pair pair, uint64_t factor) {
  return Smear((pair.b ^ Smear((pair.a ^ pair.b) * factor)) * factor) * factor;
}

Pair Halve(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
  return {rotr(a + b, 43) + rotr(c, 30) + d, a + rotr(b + salt, 18) + c};
}

// Of at most 64 bytes, which are read from both ends.
uint64_t OfShort(const char* begin, uint64_t size) {
  const char* end = begin + size;
  const uint64_t factor = kPrime2 + 2 * size;
  if (size == 0) return kPrime2;
  if (size < 4) {
    const uint64_t front = Read<uint8_t>(begin) + (Read<uint8_t>(begin + size / 2) << 8);
    return Smear(front * kPrime2 ^ (size + 4 * Read<uint8_t>(end - 1)) * kPrime0) * kPrime2;
  }
  if (size < 8) return Merge({size + 8 * Read<uint32_t>(begin), Read<uint32_t>(end - 4)}, factor);
  if (size <= 16) {
    const uint64_t front = Read(begin) + kPrime2, back = Read(end - 8);
    return Merge({rotr(back, 37) * factor + front, (rotr(front, 25) + back) * factor}, factor);
  }
  const uint64_t front = Read(begin) * (size <= 32 ? kPrime1 : kPrime2);
  const Pair outer =
      Halve(front, Read(begin + 8), Read(end - 8) * factor, Read(end - 16) * kPrime2, kPrime2);
  const uint64_t merged = Merge(outer, factor);
  if (size <= 32) return merged;
  return Merge(
      Halve(Read(begin + 16) * factor, Read(begin + 24), (outer.a + Read(end - 32)) * factor,
            (merged + Read(end - 24)) * factor, front),
      factor);
}

// Stirs 32 bytes into a pair.
Pair Stir(const char* bytes, Pair pair) {
  const uint64_t first = pair.a + Read(bytes), last = Read(bytes + 24);
  const uint64_t sum = first + Read(bytes + 8) + Read(bytes + 16);
  return {sum + last, rotr(pair.b + first + last, 21) + rotr(sum, 44) + first};
}

// In blocks of 64 bytes, of which the last may overlap the one before.
uint64_t OfLong(const char* begin, uint64_t size) {
  constexpr uint64_t kSeed = 81;
  uint64_t x = kSeed * kPrime2 + Read(begin), y = kSeed * kPrime1 + 113;
  uint64_t z = Smear(y * kPrime2 + 113) * kPrime2;
  Pair v, w;
  const auto absorb = [&](const char* block, uint64_t factor, uint64_t weight) {
    x = rotr(x + y + v.a + Read(block + 8), 37) * factor ^ w.b * weight;
    y = rotr(y + v.b + Read(block + 48), 42) * factor + v.a * weight + Read(block + 40);
    z = rotr(z + w.a, 33) * factor;
    v = Stir(block, {v.b * factor, x + w.a});
    w = Stir(block + 32, {z + w.b, y + Read(block + 16)});
    std::swap(x, z);
  };
  for (uint64_t done = 0; done + 64 < size; done += 64) absorb(begin + done, kPrime1, 1);
  const uint64_t factor = kPrime1 + 2 * (z & 0xFF);
  w.a += (size - 1) % 64;
  v.a += w.a;
  w.a += v.a;
  absorb(begin + size - 64, factor, 9);
  return Merge({Merge({v.a, w.a}, factor) + Smear(y) * kPrime0 + z, Merge({v.b, w.b}, factor) + x},
               factor);
}

}  // namespace

uint64_t Fingerprint(std::string_view bytes) {
  return (bytes.size() <= 64 ? OfShort : OfLong)(bytes.data(), bytes.size());
}

uint32_t Murmur3(std::string_view bytes, uint32_t seed) {
  uint32_t hash = seed;
  for (size_t i = 0; i < bytes.size(); i += 4) {
    uint32_t word = 0;
    const size_t length = bytes.copy(reinterpret_cast<char*>(&word), 4, i);
    hash ^= std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593;
    if (length == 4) hash = std::rotl(hash, 13) * 5 + 0xE6546B64;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

}  // namespace frieze::kernels
