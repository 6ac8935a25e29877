// A chain on loopback with Base Sepolia's id, and a token at the address of its USDC.
// So the two servers run here just as they would there.

import fs from "node:fs";
import { fileURLToPath } from "node:url";
import * as viem from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { announced, launch } from "./processes.mjs";
import { tokenBytecode } from "./token.mjs";

/** @import { Address, Hex } from "viem" */
/** @typedef {Awaited<ReturnType<typeof startChain>>} Chain */

const CHAIN_ID = 84532;
export const NETWORK = `eip155:${CHAIN_ID}`;
export const USDC = "0x036CbD53842c5426634e7929541eC2318f3dCF7e";
const MULTICALL = "0xcA11bde05977b3631167028862bE2a173976CA11";

const abi = viem.parseAbi([
  "function mint(address to, uint256 amount)",
  "function balanceOf(address owner) view returns (uint256)",
]);

/** A key that has never been used, and is written nowhere. */
export function newWallet() {
  const key = generatePrivateKey();
  const account = privateKeyToAccount(key);
  return { key, account, address: account.address };
}

export async function startChain() {
  // Viem's index leaves this constant out.
  const constants = new URL("node_modules/viem/_esm/constants/contracts.js", import.meta.url);
  const { multicall3Bytecode } = await import(constants.href);
  const token = await tokenBytecode();

  const flags = [
    `--host=127.0.0.1 --port=0 --no-cors --accounts=0 --chain-id=${CHAIN_ID}`,
    // A payment is checked against the last block's time, so an idle chain must keep up.
    "--mixed-mining --block-time=30",
  ].flatMap((line) => line.split(" "));
  const { child, ended } = launch(anvil(), flags, { stdio: ["ignore", "pipe", 2] });
  const url = `http://${await announced("anvil", child.stdout, /Listening on (\S+)/)}`;

  const chain = viem.defineChain({
    id: CHAIN_ID,
    name: "Local",
    nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
    rpcUrls: { default: { http: [url] } },
  });
  const options = { chain, transport: viem.http(url), pollingInterval: 50 };
  const control = viem.createTestClient({ ...options, mode: "anvil" });

  /** A client with a fresh key and ether for gas. Buyers and sellers need neither gas nor a client. */
  async function newClient() {
    const { account, address } = newWallet();
    await control.setBalance({ address, value: viem.parseEther("100") });
    return viem.createWalletClient({ ...options, account }).extend(viem.publicActions);
  }
  const admin = await newClient();

  /**
   * @param {Hex} bytecode
   * @param {Address} address
   */
  async function deployAt(bytecode, address) {
    const hash = await admin.deployContract({ abi: [], bytecode });
    const { contractAddress } = await admin.waitForTransactionReceipt({ hash });
    const code = contractAddress && (await admin.getCode({ address: contractAddress }));
    if (!code) throw new Error(`the contract for ${address} was not deployed`);
    await control.setCode({ address, bytecode: code });
  }
  await deployAt(token, USDC);
  // Through this contract the facilitator finds out why a payment would fail.
  await deployAt(multicall3Bytecode, MULTICALL);

  return {
    url,
    ended,
    newClient,
    /**
     * @param {Address} to
     * @param {bigint} amount in millionths of a dollar
     */
    async mint(to, amount) {
      const call = /** @type {const} */ ({ address: USDC, abi, functionName: "mint" });
      const hash = await admin.writeContract({ ...call, args: [to, amount] });
      await admin.waitForTransactionReceipt({ hash });
    },
    /** @param {Address} owner */
    balance: (owner) =>
      admin.readContract({ address: USDC, abi, functionName: "balanceOf", args: [owner] }),
    stop() {
      child.kill();
      return ended;
    },
  };
}

function anvil() {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const name = process.platform === "win32" ? "anvil.exe" : "anvil";
  const file = new URL(`node_modules/@foundry-rs/anvil-${platform}/bin/${name}`, import.meta.url);
  if (!fs.existsSync(file)) {
    throw new Error(
      `npm installed no anvil for ${platform}: remove local/node_modules to try again`,
    );
  }
  fs.chmodSync(file, 0o755);
  return fileURLToPath(file);
}
