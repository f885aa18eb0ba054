// OpenCode has no command hooks, so this plugin runs handover's and passes their text on.
import { execFile } from "node:child_process"

async function server({ directory }) {
  const briefs = new Map()

  // A failure must never hold the session up, so it gives no text.
  function run(event, session, more = {}) {
    const words = ["-c", HOOKS[event].alias, "handover"]
    const payload = { opencode: 1, hook_event_name: event, session_id: session, cwd: directory }
    return new Promise((resolve) => {
      const child = execFile("git", words, { cwd: directory, timeout: 30_000 }, (_, output) =>
        resolve(output),
      )
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ ...payload, ...more }))
    })
      .then((output) => JSON.parse(output))
      .catch(() => ({}))
  }

  async function start(session, source) {
    return (await run("experimental.chat.system.transform", session, { source })).context
  }

  async function atTool(event, tool, session, args, exit) {
    if (!new RegExp(`^(${HOOKS[event].tools})$`).test(tool)) return {}
    return run(event, session, { tool_name: tool, tool_input: args, exit })
  }

  function brief(session) {
    if (!briefs.has(session)) briefs.set(session, start(session, "startup"))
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
      const { context: text } = await run("chat.message", sessionID, { prompt })
      if (text && parts.length) {
        // Parts are stored in the order of their ids.
        const id = `${parts.at(-1).id}-handover`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      const { denial } = await atTool("tool.execute.before", tool, sessionID, args)
      if (denial) throw new Error(denial)
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      const exit = result.metadata?.exit
      const { context } = await atTool("tool.execute.after", tool, sessionID, args, exit)
      if (context) result.output += `\n\n${context}`
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },

    async event({ event }) {
      const session = event.properties?.sessionID
      if (event.type === "session.idle") await run("session.idle", session)
      if (event.type === "session.compacted") {
        briefs.set(session, start(session, "compact"))
      }
    },
  }
}

export default { id: "handover", server }
