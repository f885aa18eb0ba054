// OpenCode has no command hooks, so this plugin runs handover's and passes their text on.
import { execFile } from "node:child_process"

async function server({ directory }) {
  const briefs = new Map()

  // A failure must never hold the session up, so it gives no text.
  function run(event, session, more = {}) {
    const [program, ...words] = COMMANDS[event]
    return new Promise((resolve) => {
      const child = execFile(program, words, { cwd: directory, timeout: 30_000 }, (_, output) =>
        resolve(output),
      )
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ opencode: 1, session_id: session, cwd: directory, ...more }))
    })
      .then((output) => JSON.parse(output).context ?? "")
      .catch(() => "")
  }

  function brief(session) {
    if (!briefs.has(session)) briefs.set(session, run("start", session, { source: "startup" }))
    return briefs.get(session)
  }

  return {
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const text = sessionID && (await brief(sessionID))
      if (text) system.push(text)
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      await brief(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = await run("prompt", sessionID, { prompt })
      if (text && parts.length) {
        // Parts are stored in the order of their ids.
        const id = `${parts.at(-1).id}-handover`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!new RegExp(`^(${TOOLS})$`).test(tool)) return
      const text = await run("tool", sessionID, { tool_name: tool, tool_input: args })
      if (text) result.output += `\n\n${text}`
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },

    async event({ event }) {
      const session = event.properties?.sessionID
      if (event.type === "session.idle") await run("stop", session)
      if (event.type === "session.compacted") {
        briefs.set(session, run("start", session, { source: "compact" }))
      }
    },
  }
}

export default { id: "handover", server }
