// @ts-check
// An editor made of the official ACP client, worked by lines of JSON on stdin.
// Usage: node editor.mjs SDK PROGRAM ARGS...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

/** @typedef {{prompt?: string, choose?: string, cancel?: boolean}} Gesture */

const [sdk, program, ...args] = process.argv.slice(2);
/** @type {typeof import("@agentclientprotocol/sdk")} */
const acp = await import(pathToFileURL(sdk).href);

/** @param {object} seen */
const tell = (seen) => console.log(JSON.stringify(seen));
/** @type {(label: string) => void} */
let choose = () => {};

const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
await acp
  .client({ name: "editor" })
  .onNotification("session/update", ({ params }) => tell({ update: params.update }))
  .onRequest("session/request_permission", ({ params }) => new Promise((resolve) => {
    choose = (label) => {
      const option = params.options.find(({ name }) => name === label);
      resolve({ outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } });
    };
    tell({ permission: params.toolCall.title });
  }))
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (peer) => {
    await peer.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
    const { sessionId } = await peer.request("session/new", { cwd: process.cwd(), mcpServers: [] });
    for await (const line of createInterface({ input: process.stdin })) {
      /** @type {Gesture} */
      const gesture = JSON.parse(line);
      if (gesture.cancel) await peer.notify("session/cancel", { sessionId });
      if (gesture.choose !== undefined) choose(gesture.choose);
      if (gesture.prompt !== undefined) {
        peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text: gesture.prompt }] })
          .then(({ stopReason }) => stopReason, (/** @type {Error} */ error) => `error: ${error.message}`)
          .then((stop) => setImmediate(tell, { stop }));
      }
    }
  });
agent.stdin.end();
