// A certificate for a test's own server on loopback.

import fs from "node:fs";
import path from "node:path";
import { run } from "../../support/process.mjs";
import { scratchFolder } from "../../support/project.mjs";

/** Gives `tls` for `https.createServer`, and `root`, the file that a client must trust. */
export async function makeCertificate() {
  const cwd = scratchFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  const make = (rest) => run("openssl", `${request} ${rest}`.split(" "), { cwd });
  await make("-subj /CN=root -keyout root.key -out root.pem");
  await make(
    "-subj /CN=server -keyout key -out cert -CA root.pem -CAkey root.key " +
      "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
  );
  const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(path.join(cwd, name)));
  return { tls: { key, cert }, root: path.join(cwd, "root.pem") };
}
