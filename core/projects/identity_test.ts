import { assertEquals } from "@std/assert";
import { hashRemoteUrl } from "./identity.ts";

const countHashes = (urls: string[]) => new Set(urls.map(hashRemoteUrl)).size;

Deno.test("hashRemoteUrl() ignores the protocol, credentials, port and suffix", () => {
  assertEquals(
    countHashes([
      "https://git.example.com/acme/shop.git",
      "https://user:token@git.example.com/acme/Shop/",
      "git@git.example.com:acme/shop.git",
      "ssh://git@git.example.com:2222/acme/shop",
    ]),
    1,
  );
});

Deno.test("hashRemoteUrl() distinguishes hosts, owners and names", () => {
  const addresses = ["a.example/acme/shop", "b.example/acme/shop", "a.example/other/shop", "a.example/acme/shop2"];
  assertEquals(countHashes(addresses.map((address) => `https://${address}`)), 4);
});
