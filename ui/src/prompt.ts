import "./styles/base.css";
import "./frame/theme.svelte";
import { mount } from "svelte";
import { link } from "./api/link.svelte";
import Prompt from "./approvals/Prompt.svelte";

void link.open();
mount(Prompt, { target: document.body });
