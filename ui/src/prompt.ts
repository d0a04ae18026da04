import "./styles/base.css";
import { mount } from "svelte";
import { link } from "./api/link.svelte";
import Prompt from "./approvals/Prompt.svelte";

void link.open();
mount(Prompt, { target: document.body });
